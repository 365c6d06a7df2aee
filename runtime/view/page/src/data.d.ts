// What jscript writes into the page. Times are nanoseconds since tracing began.

export interface PageData {
  title: string;
  note: string | null;
  /** What the results leave out. */
  warnings: string[];
  trace: TraceData | null;
  views: ViewData[];
  /** Only with `--source`. */
  source: SourceData | null;
}

export interface Method {
  /** With its class. Overloads share it. */
  name: string;
  signature?: string;
  /** `Shop.java:42` */
  source?: string;
}

/** One entry for each call in every column; a caller comes before its callees. */
export interface CallsData {
  methods: Method[];
  depth: number[];
  method: number[];
  /** From the end of the previous sibling, or else from the caller's start. */
  gap: number[];
  time: number[];
  /** How many calls a merged entry stands for; 0 for a call that was kept as it happened. */
  merged: number[];
}

export interface TraceData {
  calls: CallsData;
  lanes: Lane[];
  /** For each call, its receiver's index in `instances`, or -1. May be empty. */
  receivers: number[];
  /** Exception classes, by call. */
  thrown: Record<number, string>;
  /** The calls that were still running when the trace ended. */
  unfinished: number[];
  marks: Mark[];
  /** In the order in which they were handed off. */
  handOffs: HandOff[];
  /** The texts that `instances` and `steps` refer to by index. */
  names: string[];
  instances: Instance[];
  steps: Step[];
}

export interface Lane {
  name: string;
  pid: number;
  tid: number | null;
  /** How many entries of `calls` are this thread's. */
  entries: number;
}

/** Work that went from one lane to another, or to a later moment of the same. */
export interface HandOff {
  from: number;
  at: number;
  lane: number;
  /** From its first call's start to its last one's end. */
  start: number;
  end: number;
  queued: number;
}

export interface Mark {
  kind: string;
  label: string;
  /** Null for what concerns every thread. */
  lane: number | null;
  start: number;
  time: number;
  /** The lane of the thread that held the lock. */
  owner: number | null;
  details: [string, string][];
}

export interface Instance {
  type: number;
  /** More than one if objects of one type and site were merged. */
  count?: number;
  bytes?: number;
  /** Absent for an object that was not seen being made. */
  made?: { lane: number; at: number; site: number };
  fate?: "collected" | "survived";
  /** The last step of the chain that holds it. */
  heldBy?: number;
  /** The last step of a chain to each kind of object that it holds, and how many there are. */
  holds?: [number, number][];
}

/** One object on a chain of references. */
export interface Step {
  previous: number | null;
  /** The field of the previous object that refers to this one. */
  field: number;
  type: number;
  /** An object that was not followed may be of any age. */
  role: "root" | "unfollowed" | "new";
}

export type Unit = "ns" | "bytes" | "count";

/** Text stands for what a double cannot hold: a huge integer, or no finite number. */
export type Figure = number | string;

/** Rows, in columns. */
export interface TableData {
  numbers: { heading: string; unit: Unit; values: Figure[] }[];
  /** The one of `numbers` that orders the rows at first. */
  main: number;
  /** Each value is an index into `nodes`. */
  keys: { heading: string; values: number[] }[];
  /** A key is a name; in a path, one that follows an earlier node. Otherwise `parent` is -1. */
  nodes: { name: number[]; parent: number[] };
  names: string[];
  /** Which of `keys` are a method and a line in it. */
  place: [number, number] | null;
  /** For each row of a histogram, its bars' labels and counts. Otherwise empty. */
  bars: [string, number][][];
  /** Where rows are a graph's boxes: the ends of each arrow, and what passes along it. */
  edges: { unit: Unit; list: [number, number, number][] } | null;
}

interface Shown {
  title: string;
  note: string | null;
  /** All the data, whatever the picture leaves out. */
  table: TableData | null;
}

export interface TreeData extends Shown {
  kind: "tree" | "flame";
  unit: Unit;
  /** Whether `calls.merged` counts something other than `calls.time` does. */
  hasCalls: boolean;
  calls: CallsData;
}

export interface RowsData extends Shown {
  kind: "table";
  /** How many rows to show at first. */
  limit: number | null;
}

export interface PictureData extends Shown {
  kind: "picture";
  svg: string;
}

export interface TextData extends Shown {
  kind: "text";
  text: string;
}

export type ViewData = TreeData | RowsData | PictureData | TextData;

export interface SourceData {
  files: { path: string; lines: string[] }[];
  /** A method's name, its index in `files`, and its first line if its class told. */
  methods: [string, number, number | null][];
  /** Each value is a file, a line and the figure on it. */
  figures: { heading: string; unit: Unit; values: [number, number, Figure][] }[];
}
