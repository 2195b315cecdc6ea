// The current draft, with those before and after it. Drafts are replaced, never changed.

export const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/** Whether two drafts would save alike, whichever overlap each has on show. */
export const sameProblem = (a, b) => same({ ...a, shown: 0 }, { ...b, shown: 0 });

export class History extends EventTarget {
  past = [];
  future = [];
  #gesture = null;

  constructor(draft) {
    super();
    this.draft = draft;
  }

  /** Changes that share a `gesture`, such as one drag, are undone together. */
  edit(changes, gesture = null) {
    const draft = { ...this.draft, ...changes };
    if (same(draft, this.draft)) return;
    if (gesture === null || gesture !== this.#gesture) this.past.push(this.draft);
    this.future = [];
    this.#become(draft, gesture);
  }

  /** Look at another of the overlaps, which is not an edit. */
  look(shown) {
    this.#become({ ...this.draft, shown });
  }

  undo() {
    this.#step(this.past, this.future);
  }

  redo() {
    this.#step(this.future, this.past);
  }

  /** Call `render` with this draft and with each later one. */
  watch(render) {
    this.addEventListener("change", () => render(this.draft));
    render(this.draft);
  }

  #step(from, to) {
    if (!from.length) return;
    to.push(this.draft);
    this.#become(from.pop());
  }

  #become(draft, gesture = null) {
    this.draft = draft;
    this.#gesture = gesture;
    this.dispatchEvent(new Event("change"));
  }
}
