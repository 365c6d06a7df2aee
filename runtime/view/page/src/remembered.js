// Spares work whose inputs have not changed.

/**
 * Gives the last result again while the arguments are the same.
 * @template {unknown[]} Inputs @template Result
 * @param {(...inputs: Inputs) => Result} compute @returns {(...inputs: Inputs) => Result}
 */
export function remembered(compute) {
  /** @type {{inputs: Inputs, result: Result} | undefined} */
  let last;
  return (...inputs) => {
    if (!last || inputs.some((input, at) => input !== last?.inputs[at])) {
      last = { inputs, result: compute(...inputs) };
    }
    return last.result;
  };
}
