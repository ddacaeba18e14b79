import type { Box, Size } from "./geometry";

/** A node's smallest text is 13 px, so this keeps it at 11 px unless the user zooms out. */
const LEGIBLE = 0.85;
const [FARTHEST, ROOMY, NEAREST] = [0.02, 1.15, 2.5];
/** The room under the graph that keeps its last row clear of the zoom buttons. */
const ZOOM_BAR = 36;

/** Pans and zooms the graph. Panning is native scrolling, so touch and scrollbars just work. */
export class Camera {
  private scale = 1;
  private content: Size = { width: 1, height: 1 };
  private zoomedByUser = false;
  private followed: Box | undefined;

  /** `frame` has the zoomed size, and gives `viewport` something to scroll; `world` is scaled. */
  constructor(
    private readonly viewport: HTMLElement,
    private readonly frame: HTMLElement,
    private readonly world: HTMLElement,
  ) {}

  /** Starts following the pointer and the viewport's size. Returns how to stop. */
  attach(): () => void {
    const resizes = new ResizeObserver(() => {
      this.show(this.content);
      if (this.followed && !this.zoomedByUser) this.reveal(this.followed);
    });
    resizes.observe(this.viewport, { box: "border-box" });
    const listening = new AbortController();
    const options = { signal: listening.signal, passive: false };
    this.viewport.addEventListener("wheel", (event) => this.pinch(event), options);
    this.viewport.addEventListener("pointerdown", (event) => this.drag(event), options);
    return () => {
      resizes.disconnect();
      listening.abort();
    };
  }

  show(content: Size): void {
    this.content = content;
    const fitting = Math.min(Math.max(this.fittingScale(), LEGIBLE), ROOMY);
    this.apply(this.zoomedByUser ? this.scale : fitting);
  }

  /** Shows the whole graph, however small that makes it. */
  fit(): void {
    const scale = Math.min(this.fittingScale(), ROOMY);
    this.zoomedByUser = scale < LEGIBLE;
    this.apply(scale);
  }

  /** Zooms about a point on the screen, by default the viewport's centre. */
  zoom(factor: number, at?: { clientX: number; clientY: number }): void {
    const view = this.viewport.getBoundingClientRect();
    const x = at?.clientX ?? view.x + view.width / 2;
    const y = at?.clientY ?? view.y + view.height / 2;
    const [before, old] = [this.frame.getBoundingClientRect(), this.scale];
    this.zoomedByUser = true;
    this.apply(Math.min(Math.max(old * factor, FARTHEST), NEAREST));
    const [after, grown] = [this.frame.getBoundingClientRect(), this.scale / old];
    this.viewport.scrollBy(
      after.x + (x - before.x) * grown - x,
      after.y + (y - before.y) * grown - y,
    );
  }

  /** Reveals a box, and again whenever the viewport is resized, as it is when the inspector fills. */
  follow(box: Box | undefined): void {
    this.followed = box;
    if (box) this.reveal(box);
  }

  /** Brings a box into view at a legible size. One that is in view already stays put. */
  reveal(box: Box): void {
    if (this.scale < LEGIBLE) this.zoomedByUser = false;
    this.show(this.content);
    const { scrollLeft, scrollTop, clientWidth, clientHeight } = this.viewport;
    const centre = (start: number, length: number, scrolled: number, room: number) => {
      const [from, to] = [start * this.scale, (start + length) * this.scale];
      return from >= scrolled && to <= scrolled + room ? scrolled : (from + to - room) / 2;
    };
    this.viewport.scrollTo(
      centre(box.x, box.width, scrollLeft, clientWidth),
      centre(box.y, box.height, scrollTop, clientHeight - ZOOM_BAR - 10),
    );
  }

  private fittingScale(): number {
    const { offsetWidth, offsetHeight } = this.viewport;
    const { width, height } = this.content;
    return Math.min((offsetWidth - 2) / width, (offsetHeight - ZOOM_BAR - 2) / height);
  }

  private apply(scale: number): void {
    this.scale = scale;
    this.frame.style.width = `${this.content.width * scale}px`;
    this.frame.style.height = `${this.content.height * scale}px`;
    this.world.style.transform = `scale(${scale})`;
  }

  /** A plain wheel is left to scroll the graph, and then the notebook. */
  private pinch(event: WheelEvent): void {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.zoom(Math.exp(-Math.min(Math.max(event.deltaY, -30), 30) / 120), event);
  }

  private drag(start: PointerEvent): void {
    const { viewport } = this;
    const onNode = (start.target as Element).closest(".rfx-node, button");
    const onScrollbar =
      start.target === viewport &&
      (start.offsetX > viewport.clientWidth || start.offsetY > viewport.clientHeight);
    if (start.pointerType !== "mouse" || start.button !== 0 || onNode || onScrollbar) return;
    const [left, top] = [viewport.scrollLeft + start.clientX, viewport.scrollTop + start.clientY];
    const move = (event: PointerEvent) =>
      viewport.scrollTo(left - event.clientX, top - event.clientY);
    viewport.setPointerCapture(start.pointerId);
    viewport.addEventListener("pointermove", move);
    viewport.addEventListener(
      "lostpointercapture",
      () => viewport.removeEventListener("pointermove", move),
      { once: true },
    );
  }
}
