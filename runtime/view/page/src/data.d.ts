// What jscript writes into the page. Times are nanoseconds since tracing began.

export interface PageData {
  title: string;
  /** What the results leave out. */
  warnings: string[];
  trace: TraceData | null;
  views: ViewData[];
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
  /** Absent for an object that is older than the trace. */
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
  age: "root" | "old" | "new";
}

export type Unit = "ns" | "bytes" | "count";

interface Titled {
  title: string;
  note: string | null;
}

export interface TreeData extends Titled {
  kind: "tree" | "flame";
  unit: Unit;
  /** Whether `calls.merged` counts something other than `calls.time` does. */
  hasCalls: boolean;
  calls: CallsData;
}

export interface TableData extends Titled {
  kind: "table";
  headings: string[];
  /** How many columns, from the left, hold numbers. */
  numbers: number;
  rows: TableRow[];
}

export interface TableRow {
  cells: string[];
  /** Of the largest row's value. */
  share: number;
  bars: [string, number][];
}

export interface PictureData extends Titled {
  kind: "picture";
  svg: string;
}

export interface TextData extends Titled {
  kind: "text";
  text: string;
}

export type ViewData = TreeData | TableData | PictureData | TextData;
