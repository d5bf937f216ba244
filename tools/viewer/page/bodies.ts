// The bodies that the page knows, and the shapes that they share.
import { Sphere, Vector3 } from "three";
import type { Seat } from "./batch";
import { Shape } from "./shapes";
import type { Stage } from "./stage";
import { ShapeType, type Reader } from "./wire";

/** As SESSION_FETCHES in tools/physctl/view/session.h. */
const MOST_FETCHES = 64;
const LABEL_BYTES = 48;
/** For a shape that keeps changing. */
const REFETCH_MS = 200;

/** All the bodies that have one shape key. It is fetched once for them all. */
interface Kin {
  readonly key: bigint;
  readonly members: Set<Body>;
  shape?: Shape;
  /** The bodies that are drawn with the shape: a body keeps its old one until the new has come. */
  wearers: number;
}

export interface Body {
  readonly slot: number;
  readonly row: number;
  generation: number;
  label: string;
  sensor: boolean;
  kin?: Kin;
  worn?: Kin;
  seats: Seat[];
  fetchedAt?: number;
}

export function nameOf(body: Body | undefined, slot: number): string {
  return body?.label ? `${body.label} #${slot}` : `body #${slot}`;
}

export class Bodies {
  readonly bySlot = new Map<number, Body>();
  readonly byRow: (Body | undefined)[] = [];
  readonly #kins = new Map<bigint, Kin>();
  readonly #lacking = new Set<Kin>();
  /** By the slot that was asked about. */
  readonly #fetching = new Map<number, Kin>();

  constructor(private readonly stage: Stage) {}

  get complete(): boolean {
    return this.#lacking.size + this.#fetching.size === 0;
  }

  // ---- Coming and going -------------------------------------------------------------------------

  describe(from: Reader): void {
    while (from.left > 0) {
      const [slot, generation, key, size] = [from.u32(), from.u32(), from.u64(), from.vector()];
      const type: ShapeType = from.u16();
      const body = this.bySlot.get(slot) ?? this.#add(slot);
      if (body.generation !== generation) this.#wear(body, undefined);
      body.generation = generation;
      body.sensor = from.u16() !== 0;
      body.label = from.text(LABEL_BYTES);

      const kin = this.#kinOf(key);
      if (size.x > 0) kin.shape ??= Shape.simple(type, size);
      this.#join(body, kin);
      if (kin.shape) this.#wear(body, kin);
      else if (kin.members.size === 1) this.#lacking.add(kin);
    }
  }

  remove(slots: Iterable<number>): void {
    for (const slot of slots) {
      const body = this.bySlot.get(slot);
      if (!body) continue;
      this.#wear(body, undefined);
      this.#join(body, undefined);
      this.stage.poses.remove(slot);
      this.bySlot.delete(slot);
      this.byRow[body.row] = undefined;
    }
  }

  clear(): void {
    this.remove(this.bySlot.keys());
    this.#fetching.clear();
  }

  #add(slot: number): Body {
    const row = this.stage.poses.add(slot);
    const body: Body = { slot, row, generation: 0, label: "", sensor: false, seats: [] };
    this.bySlot.set(slot, body);
    return (this.byRow[row] = body);
  }

  // ---- Shapes -----------------------------------------------------------------------------------

  #kinOf(key: bigint): Kin {
    const kin = this.#kins.get(key) ?? { key, members: new Set(), wearers: 0 };
    this.#kins.set(key, kin);
    return kin;
  }

  #forgetIfUnused(kin: Kin | undefined): void {
    if (!kin || kin.members.size > 0) return;
    this.#lacking.delete(kin);
    if (kin.wearers > 0) return;
    kin.shape?.dispose();
    this.#kins.delete(kin.key);
  }

  #join(body: Body, kin: Kin | undefined): void {
    const former = body.kin;
    former?.members.delete(body);
    kin?.members.add(body);
    body.kin = kin;
    this.#forgetIfUnused(former);
  }

  #wear(body: Body, kin: Kin | undefined): void {
    for (const seat of body.seats) seat.batch.remove(seat);
    body.seats = (kin?.shape?.parts ?? []).map((part) =>
      part.model.batch(this.stage, body.sensor, part.scale).add(body.row, part),
    );
    const former = body.worn;
    if (former) former.wearers--;
    if (kin) kin.wearers++;
    body.worn = kin;
    this.#forgetIfUnused(former);
  }

  /** The bodies whose shapes to ask for now. */
  startFetches(): number[] {
    const slots = [];
    const now = performance.now();
    for (const kin of this.#lacking) {
      if (this.#fetching.size === MOST_FETCHES) break;
      const [body] = kin.members;
      const { slot, fetchedAt = -Infinity } = body;
      if (this.#fetching.has(slot) || (body.worn && now < fetchedAt + REFETCH_MS)) continue;
      body.fetchedAt = now;
      this.#lacking.delete(kin);
      this.#fetching.set(slot, kin);
      slots.push(slot);
    }
    return slots;
  }

  // Terrain that is being dug may change faster than it can be fetched. Then the answer is not the
  // shape that was asked for, but it is still newer than the one that the body wears.
  takeShape(from: Reader): void {
    const [key, slot, found] = [from.u64(), from.u32(), from.u32()];
    const asked = this.#fetching.get(slot);
    this.#fetching.delete(slot);
    if (found) {
      const kin = this.#kinOf(key);
      kin.shape ??= Shape.read(from);
      this.#lacking.delete(kin);
      const body = this.bySlot.get(slot);
      for (const member of kin.members) this.#wear(member, kin);
      if (body && !body.kin?.shape) this.#wear(body, kin);
      this.#forgetIfUnused(kin);
    }
    if (asked && !asked.shape && asked.members.size > 0) this.#lacking.add(asked);
  }

  // ---- Looking things up ------------------------------------------------------------------------

  /** In the world. */
  boundsOf(body: Body): Sphere {
    const own = body.worn?.shape?.bounds.getBoundingSphere(new Sphere());
    const center = this.stage.poses.place(body.row, own?.center ?? new Vector3());
    return new Sphere(center, own?.radius ?? 0);
  }

  /** The next body after the slot `after` that the text names, by slot or by part of its label. */
  find(text: string, after: number): Body | undefined {
    const numbered = /^#?\d+$/.test(text) && this.bySlot.get(Number(text.replace("#", "")));
    if (numbered) return numbered;
    const matches = [...this.bySlot.values()]
      .filter(({ label }) => label.toLowerCase().includes(text.toLowerCase()))
      .sort((a, b) => a.slot - b.slot);
    return matches.find(({ slot }) => slot > after) ?? matches.at(0);
  }
}
