// What each class and each object did in a slice.

/** @import { Measure } from "#page/model/measure.js" */
/** @import { Trace } from "#page/model/trace.js" */

export class Usage {
  Time = 0;
  Calls = 0;
  Memory = 0;
  /** @type {Set<number> | undefined} */
  lanes;

  get Threads() {
    return this.lanes?.size ?? 0;
  }
}

export class ClassUsage extends Usage {
  objects = 0;
  /** Those whose fate is known, if the trace looked for survivors. */
  followed = 0;
  survivors = 0;
  /** @type {number[]} */
  instances = [];
}

/** A class has the calls of the methods that it declares, and an object those that ran on it.
 * @param {Trace} trace @param {Measure} measured */
export function usageIn(trace, measured) {
  const { calls, data } = trace;
  /** @type {Map<string, ClassUsage>} */
  const classes = new Map();
  const rowOf = (/** @type {string} */ type) => {
    let row = classes.get(type);
    if (!row) classes.set(type, (row = new ClassUsage()));
    return row;
  };
  const hasSurvivors = data.instances.some(({ fate }) => fate === "survived");
  const instances = data.instances.map(() => new Usage());
  trace.instancesIn(measured).forEach((present, instance) => {
    if (!present) return;
    const { count = 1, bytes = 0, made, fate } = data.instances[instance];
    const row = rowOf(trace.typeOf(instance));
    row.instances.push(instance);
    row.objects += count;
    if (hasSurvivors && (made || fate)) row.followed += count;
    if (fate === "survived") row.survivors += count;
    row.Memory += instances[instance].Memory = bytes;
  });
  const add = (/** @type {Usage} */ usage, /** @type {number} */ call) => {
    usage.Time += measured.self[call];
    usage.Calls += measured.calls[call];
    (usage.lanes ??= new Set()).add(calls.lane[call]);
  };
  measured.present.forEach((present, call) => {
    if (!present) return;
    if (trace.receiver(call) >= 0) add(instances[trace.receiver(call)], call);
    add(rowOf(trace.classOf(call)), call);
  });
  return { classes, instances };
}
