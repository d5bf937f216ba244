// Joints, contacts, wheels and recent casts, from the sections of tools/physctl/view/overlays.c.
import { colour } from "./materials";
import castSource from "./shaders/cast.glsl";
import contactSource from "./shaders/contact.glsl";
import jointSource from "./shaders/joint.glsl";
import wheelSource from "./shaders/wheel.glsl";
import type { Stage } from "./stage";
import { Strokes } from "./strokes";
import type { Reader } from "./wire";

export class Joints extends Strokes {
  constructor(private readonly stage: Stage) {
    super(stage, {
      source: jointSource,
      layout: { endA: 4, endB: 4, frameA: 4, type: 1 },
      strokes: 5,
      uniforms: { colour: { value: colour("joints") } },
      onTop: true,
    });
    stage.addNearOrigin(this.mesh);
  }

  take(from: Reader): void {
    const records = from.floats();
    for (let at = 0; at < records.length; at += this.records.stride) {
      for (const slot of [at + 3, at + 7]) records[slot] = this.stage.poses.rowOf(records[slot]);
    }
    this.records.replace(records);
  }
}

export class Contacts extends Strokes {
  constructor(stage: Stage) {
    super(stage, {
      source: contactSource,
      layout: { point: 3, outward: 3 },
      strokes: 2,
      uniforms: { colour: { value: colour("contacts") } },
      onTop: true,
    });
  }

  take(from: Reader): void {
    this.mesh.position.copy(from.point());
    this.records.replace(from.floats());
  }
}

export class Wheels extends Strokes {
  constructor(stage: Stage) {
    super(stage, {
      source: wheelSource,
      layout: { hub: 4, turn: 4, touch: 4, push: 4 },
      strokes: 53,
      uniforms: {
        colour: { value: colour("wheels") },
        gripColour: { value: colour("grip") },
        slideColour: { value: colour("contacts") },
      },
    });
  }

  take(from: Reader): void {
    this.mesh.position.copy(from.point());
    this.records.replace(from.floats());
  }
}

const MOST_CASTS = 2048;
const CAST_SECONDS = 0.75;

/** Casts age by the world's ticks, so that they stay while it is paused. */
export class Casts extends Strokes {
  readonly #uniforms;
  /** The tick that the records' ticks count from, to keep them small enough for a float. */
  #firstTick = 0;
  #tick = 0;
  #next = 0;

  constructor(stage: Stage) {
    const uniforms = {
      colour: { value: colour("casts") },
      missColour: { value: colour("misses") },
      now: { value: 0 },
      lifetime: { value: 1 },
    };
    super(stage, {
      source: castSource,
      layout: { origin: 3, end: 3, point: 3, outward: 3, swept: 1, tick: 1 },
      strokes: 3,
      uniforms,
    });
    this.#uniforms = uniforms;
  }

  /** Returns whether the picture has changed. */
  setTime(tick: number, rate: number): boolean {
    const aged = tick !== this.#tick && this.records.count > 0;
    if (tick < this.#tick || tick - this.#firstTick > 2 ** 22) this.clear(tick);
    this.#tick = tick;
    this.#uniforms.now.value = tick - this.#firstTick;
    this.#uniforms.lifetime.value = CAST_SECONDS * rate;
    return aged;
  }

  clear(tick = this.#tick): void {
    this.records.resize((this.#next = 0));
    this.#firstTick = tick;
  }

  take(from: Reader): void {
    const focus = from.point();
    if (!focus.equals(this.mesh.position)) this.clear();
    this.mesh.position.copy(focus);
    const { stride } = this.records;
    while (from.left > 0) {
      const record = from.floats(stride);
      record[stride - 1] = this.#tick - this.#firstTick - record[stride - 1];
      this.records.resize(Math.max(this.records.count, this.#next + 1));
      this.records.data.set(record, this.#next * stride);
      this.#next = (this.#next + 1) % MOST_CASTS;
    }
  }
}
