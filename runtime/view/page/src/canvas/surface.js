// A canvas that zooms and pans sideways, and scrolls down. It draws only what can be seen.

/** @import { Child } from "#page/dom.js" */
/** @import { Range } from "#page/model/times.js" */
import { ROW_HEIGHT } from "#page/canvas/stripes.js";
import { theme } from "#page/colours.js";
import { el, hideTooltip, showTooltip } from "#page/dom.js";

/**
 * `at` is on the horizontal axis, `y` is from the top of the canvas.
 * @typedef {{at: number, y: number}} Point
 */

/**
 * @typedef {object} Scene
 * @property {() => void} draw
 * @property {(point: Point) => Child[]} describe
 * @property {(point: Point, event: MouseEvent) => void} click
 * @property {(point: Point) => Range | undefined} rangeAt what a double click zooms to
 * @property {(event: KeyboardEvent) => boolean} press whether it took the key
 * @property {() => void} [moved] after the reader has zoomed or panned
 * @property {(range: Range) => void} [sweep] takes a range that was dragged out
 * @property {number} [rulerHeight] a drag that starts this high up sweeps
 */

const NARROWEST = 20;
const CLICK_SLACK = 4;

export class Surface {
  /** @param {string} label @param {Scene} scene */
  constructor(label, scene) {
    this.scene = scene;
    this.canvas = el("canvas", { tabIndex: 0, role: "application", ariaLabel: label });
    this.context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    this.content = el("div", {}, this.canvas);
    this.element = el("div", { className: "surface", onscroll: () => this.redraw() }, this.content);
    this.colours = theme();
    this.width = 1;
    this.height = 1;
    /** What can be seen of the horizontal axis. */
    this.from = 0;
    this.to = 1;
    this.frame = 0;
    /** @type {Range} */
    this.extent = [0, 1];
    /** The range that is being dragged out. @type {Range | null} */
    this.sweeping = null;
    new ResizeObserver(() => this.redraw()).observe(this.element);
    this.listen();
  }

  /** @param {number} at */
  x(at) {
    return ((at - this.from) * this.width) / (this.to - this.from);
  }

  /** The length of one pixel on the horizontal axis. */
  get pixel() {
    return (this.to - this.from) / this.width;
  }

  /** @param {number} height */
  setContentHeight(height) {
    this.content.style.height = `${height}px`;
  }

  /** @param {Range} range @param {number} margin on each side, as a share of the range */
  show([from, to], margin = 0) {
    const [low, high] = this.extent;
    const span = Math.min(high - low, Math.max(NARROWEST, (to - from) * (1 + 2 * margin)));
    this.from = Math.max(low, Math.min(high - span, (from + to - span) / 2));
    this.to = this.from + span;
    this.redraw();
  }

  /** The same at the reader's wish. @param {Range} range */
  moveTo(range, margin = 0) {
    this.show(range, margin);
    this.scene.moved?.();
  }

  /** Unless some of it can be seen. @param {Range} range */
  panTo([from, to]) {
    if (to >= this.from && from <= this.to) return;
    const span = Math.max(to - from, this.to - this.from);
    this.moveTo([(from + to - span) / 2, (from + to + span) / 2]);
  }

  /** Unless the row can be seen. @param {number} y from the content's top */
  scrollTo(y) {
    if (!this.showsRow(y)) this.element.scrollTop = y - this.element.clientHeight / 2;
  }

  /** @param {number} y from the content's top */
  showsRow(y) {
    const { scrollTop, clientHeight } = this.element;
    return (
      scrollTop + (this.scene.rulerHeight ?? 0) <= y && y + ROW_HEIGHT <= scrollTop + clientHeight
    );
  }

  /** @param {number} factor */
  zoom(factor, around = (this.from + this.to) / 2) {
    factor = Math.max(factor, NARROWEST / (this.to - this.from));
    this.moveTo([around - (around - this.from) * factor, around + (this.to - around) * factor]);
  }

  /** @param {number} pixels */
  pan(pixels) {
    this.moveTo([this.from + pixels * this.pixel, this.to + pixels * this.pixel]);
  }

  redraw() {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      const { clientWidth, clientHeight } = this.element;
      if (clientWidth === 0 || clientHeight === 0) return;
      [this.width, this.height, this.colours] = [clientWidth, clientHeight, theme()];
      this.canvas.width = clientWidth * devicePixelRatio;
      this.canvas.height = clientHeight * devicePixelRatio;
      this.canvas.style.height = `${clientHeight}px`;
      this.context.scale(devicePixelRatio, devicePixelRatio);
      this.context.font = `11px ${getComputedStyle(this.element).fontFamily}`;
      this.context.textBaseline = "middle";
      this.scene.draw();
    });
  }

  /** @param {MouseEvent} event @returns {Point} */
  point({ clientX, clientY }) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return { at: this.from + (clientX - left) * this.pixel, y: clientY - top };
  }

  listen() {
    const { canvas, scene } = this;
    /** @type {{down: PointerEvent, last: PointerEvent, sweeps: boolean, moved: boolean} | null} */
    let drag = null;
    canvas.onpointerdown = (down) => {
      if (down.button !== 0) return;
      const sweeps = down.shiftKey || this.point(down).y < (scene.rulerHeight ?? 0);
      drag = { down, last: down, sweeps: sweeps && Boolean(scene.sweep), moved: false };
      canvas.setPointerCapture(down.pointerId);
    };
    canvas.onpointermove = (event) => {
      showTooltip(event, drag ? [] : scene.describe(this.point(event)));
      if (!drag) return;
      drag.moved ||= Math.hypot(event.x - drag.down.x, event.y - drag.down.y) > CLICK_SLACK;
      if (!drag.moved) return;
      if (drag.sweeps) {
        const ends = [this.point(drag.down).at, this.point(event).at];
        this.sweeping = [Math.floor(Math.min(...ends)), Math.ceil(Math.max(...ends))];
        this.redraw();
      } else {
        this.pan(drag.last.x - event.x);
        this.element.scrollTop += drag.last.y - event.y;
      }
      drag.last = event;
    };
    canvas.onpointerup = (event) => {
      if (this.sweeping) scene.sweep?.(this.sweeping);
      else if (drag && !drag.moved) scene.click(this.point(event), event);
      drag = this.sweeping = null;
    };
    canvas.onpointerleave = hideTooltip;
    canvas.ondblclick = (event) =>
      this.moveTo(scene.rangeAt(this.point(event)) ?? this.extent, 0.02);
    canvas.onwheel = (event) => {
      event.preventDefault();
      hideTooltip();
      const { deltaX, deltaY } = event;
      if (event.shiftKey) this.element.scrollTop += deltaY || deltaX;
      else if (Math.abs(deltaX) > Math.abs(deltaY)) this.pan(deltaX);
      else this.zoom(Math.exp(deltaY / (event.deltaMode ? 10 : 300)), this.point(event).at);
    };
    /** @type {Record<string, () => void>} */
    const keys = {
      "+": () => this.zoom(0.5),
      "=": () => this.zoom(0.5),
      "-": () => this.zoom(2),
      0: () => this.moveTo(this.extent),
      ArrowLeft: () => this.pan(-this.width / 5),
      ArrowRight: () => this.pan(this.width / 5),
    };
    canvas.onkeydown = (event) => {
      if (event.ctrlKey || event.altKey || event.metaKey) return;
      if (scene.press(event)) event.preventDefault();
      else keys[event.key]?.();
    };
  }
}
