// Keeps the page's state after the # of its address, so that a link shares it and Back undoes it.

/** Browsers refuse a page that rewrites its address many times a second. */
const PAUSE_MS = 150;

/** @param {string} text */
function fingerprint(text) {
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = (Math.imul(hash, 31) + text.charCodeAt(at)) | 0;
  return (hash >>> 0).toString(36);
}

/** @template {object} State */
export class Address {
  /** What the last write belonged to. @type {string | undefined} */
  #gesture;
  /** @type {string | undefined} */
  #pending;
  #timer = 0;

  /** @param {State} start what is left unsaid @param {string} data tells this page from others */
  constructor(start, data) {
    this.start = start;
    this.page = fingerprint(data);
  }

  /** Throws if the address is damaged, or is that of other results. @returns {State} */
  read() {
    this.#gesture = this.#pending = undefined;
    const { of, ...fields } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
    const entries = Object.entries(fields).map(([name, text]) => [name, JSON.parse(text)]);
    if (entries.length > 0 && of !== this.page) throw new Error("made for other results");
    return { ...this.start, ...Object.fromEntries(entries) };
  }

  /**
   * Adds a step to the history. The writes of one gesture, such as typing, share a step.
   * @param {State} state @param {string} [gesture]
   */
  write(state, gesture) {
    const hash = this.hashOf(state);
    if (gesture && gesture === this.#gesture) return this.amend(state);
    this.flush();
    this.#gesture = gesture;
    if (hash !== (location.hash || "#")) history.pushState(null, "", hash);
  }

  /** Changes the current step, soon. @param {State} state */
  amend(state) {
    this.#pending = this.hashOf(state);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.flush(), PAUSE_MS);
  }

  flush() {
    if (this.#pending) history.replaceState(null, "", this.#pending);
    this.#pending = undefined;
  }

  /** @param {State} state */
  hashOf(state) {
    const start = new Map(Object.entries(this.start));
    const fields = Object.entries(state)
      .map(([name, value]) => [name, JSON.stringify(value)])
      .filter(([name, text]) => text !== JSON.stringify(start.get(name)));
    return fields.length > 0 ? `#${new URLSearchParams([["of", this.page], ...fields])}` : "#";
  }
}
