// What tooltips and the side panel say of a call, a mark, an object or a slice.

/** @import { Mark } from "#page/data.js" */
/** @import { Child } from "#page/dom.js" */
/** @import { Measure } from "#page/model/measure.js" */
/** @import { Trace } from "#page/model/trace.js" */
import { counted, formatMoment, formatSize, formatTime } from "#page/format.js";
import { sumOver } from "#page/model/measure.js";

/** @typedef {[string, Child][]} Facts */

/** @param {Trace} trace @param {number} call @returns {Facts} */
export function callFacts(trace, call) {
  const { calls, data } = trace;
  const { name, signature = "", source } = calls.method(call);
  const [merged, time, receiver] = [
    calls.data.merged[call],
    calls.data.time[call],
    trace.receiver(call),
  ];
  const [handOff, caller] = [trace.handOffs.get(call), trace.callerOf(call)];
  return [
    ["Method", name + signature],
    ["Source", source],
    ["Merged", merged > 0 && `${counted(merged, "call")}: the total is exact, the place is not`],
    ["Duration", formatTime(time) + (merged > 1 ? `, ${formatTime(time / merged)} each` : "")],
    ["Start", !merged && formatMoment(calls.layout.start[call], Math.min(time, 1e6) / 10)],
    ["Unfinished", data.unfinished.includes(call) && "still running when the trace ended"],
    ["Threw", data.thrown[call]],
    ["Receiver", receiver >= 0 && trace.instanceName(receiver)],
    ["Thread", data.lanes[calls.lane[call]].name],
    ["Handed off by", caller >= 0 && calls.method(caller).name],
    ["Queued", handOff?.queued ? formatTime(handOff.queued) : null],
    ["Task", `${trace.task[call]}`],
  ];
}

/** @param {Trace} trace @param {Mark} mark @returns {Facts} */
export function markFacts({ data }, { lane, start, time, details }) {
  return [
    ["Start", formatMoment(start, 1000)],
    ["Duration", time > 0 && formatTime(time)],
    ["Thread", lane !== null && data.lanes[lane].name],
    ...details,
  ];
}

const FATES = { collected: "Collected", survived: "Still reachable at the end", unknown: "" };

/** @param {Trace} trace @param {number} instance @returns {Facts} */
export function instanceFacts(trace, instance) {
  const { count = 1, bytes, made, fate } = trace.data.instances[instance];
  return [
    ["Class", trace.typeOf(instance)],
    ["Merged", count > 1 && counted(count, "object")],
    ["Size", bytes ? formatSize(bytes) : null],
    ["Made by", made ? trace.data.names[made.site] : "Not known: it was not followed"],
    ["Made at", made && count === 1 && formatMoment(made.at, 1000)],
    ["Fate", FATES[fate ?? "unknown"]],
  ];
}

/** @param {Trace} trace @param {Measure} measured */
export function sizeOf(trace, measured) {
  const { calls, total } = sumOver(trace.calls, measured);
  return `${measured.estimated ? "about " : ""}${counted(calls, "call")} in ${formatTime(total)}`;
}
