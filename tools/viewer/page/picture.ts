// The world as it is drawn: takes the sections of a message to the parts that show them.
import { Sphere } from "three";
import { Bodies, type Body } from "./bodies";
import { mostOf, Viewpoint } from "./camera";
import { FieldSlice } from "./field";
import { Order } from "./materials";
import { Pavement } from "./roads";
import { Casts, Contacts, Joints, Wheels } from "./overlays";
import { Stage } from "./stage";
import { Kind, type Reader } from "./wire";

/** The least that the first view takes in, in metres. */
const LEAST_RADIUS = 3;
const REFRAME_MS = 2000;

export class Picture {
  readonly stage: Stage;
  readonly viewpoint: Viewpoint;
  readonly bodies: Bodies;
  readonly joints: Joints;
  readonly contacts: Contacts;
  readonly wheels: Wheels;
  readonly casts: Casts;
  readonly roads: Pavement;
  readonly zones: Pavement;
  readonly slice: FieldSlice;
  selected: Body | undefined;
  following = false;
  /** It must be drawn again. A world at rest leaves the GPU idle. */
  stale = true;
  #framed = false;
  #reframeAt = 0;

  constructor(canvas: HTMLCanvasElement) {
    this.stage = new Stage(canvas);
    this.viewpoint = new Viewpoint(canvas, () => (this.stale = true));
    this.bodies = new Bodies(this.stage);
    this.joints = new Joints(this.stage);
    this.contacts = new Contacts(this.stage);
    this.wheels = new Wheels(this.stage);
    this.casts = new Casts(this.stage);
    this.roads = new Pavement(this.stage, Order.Roads);
    this.zones = new Pavement(this.stage, Order.Zones);
    this.slice = new FieldSlice(this.stage);
    new ResizeObserver(() => {
      this.stage.resize(canvas.clientWidth, canvas.clientHeight);
      this.stale = true;
      this.draw();
    }).observe(canvas);
    canvas.addEventListener("webglcontextrestored", () => (this.stale = true));
  }

  take(kind: Kind, from: Reader): void {
    this.stale = true;
    switch (kind) {
      case Kind.Reset:
        this.bodies.clear();
        this.casts.clear();
        break;
      case Kind.Bodies:
        this.bodies.describe(from);
        break;
      case Kind.Removed:
        this.bodies.remove(from.words());
        break;
      case Kind.Motions:
        this.stage.poses.move(from.doubles());
        break;
      case Kind.Shape:
        this.bodies.takeShape(from);
        break;
      case Kind.Joints:
        this.joints.take(from);
        break;
      case Kind.Contacts:
        this.contacts.take(from);
        break;
      case Kind.Wheels:
        this.wheels.take(from);
        break;
      case Kind.Casts:
        this.casts.take(from);
        break;
      case Kind.Roads:
        this.roads.take(from);
        break;
      case Kind.Zones:
        this.zones.take(from);
        break;
      case Kind.Slice:
        this.slice.take(from);
        break;
      default:
        break;
    }
  }

  select(body: Body | undefined): void {
    this.selected = body;
    this.following &&= body !== undefined;
    this.stale = true;
  }

  /** A sensor is picked only if no more than scenery lies behind it. */
  bodyAt(x: number, y: number): Body | undefined {
    const at = (ghosts: boolean) =>
      this.bodies.byRow[this.stage.pick(this.viewpoint.camera, x, y, ghosts)];
    const solid = at(false);
    return solid && this.stage.poses.lookOf(solid.row) !== "static" ? solid : at(true);
  }

  frameSelected(): void {
    if (!this.selected) return;
    const { center, radius } = this.bodies.boundsOf(this.selected);
    this.viewpoint.frame(new Sphere(center, radius + Math.min(3 * radius, LEAST_RADIUS)));
    this.viewpoint.chosen = true;
  }

  /** Takes in what can move, the roads and the fields; or else the scenery. */
  frameAll(): void {
    const all = [...this.bodies.bySlot.values()];
    const movers = all.filter(({ row }) => !/static|parked/.test(this.stage.poses.lookOf(row)));
    const bounds = (bodies: Body[]) => bodies.map((body) => this.bodies.boundsOf(body));
    const lively = [bounds(movers), this.roads.outline(), this.slice.outline()].flat();
    const spheres = lively.length > 0 ? lively : bounds(all);
    if (spheres.length === 0) return;
    const { center, radius } = mostOf(spheres);
    this.viewpoint.frame(new Sphere(center, Math.max(radius, LEAST_RADIUS)));
    this.following = false;
    this.#framed = this.bodies.complete && lively.length > 0;
    this.#reframeAt = performance.now() + REFRAME_MS;
  }

  /** The first view keeps adjusting until there is something that moves, and all shapes are in. */
  #wantsFraming(): boolean {
    if (this.#framed || this.viewpoint.chosen) return false;
    return this.bodies.complete || performance.now() >= this.#reframeAt;
  }

  /** Returns whether there was anything new to draw. */
  draw(): boolean {
    if (!this.stale) return false;
    const { stage, viewpoint, selected } = this;
    if (this.#wantsFraming()) this.frameAll();
    if (selected && this.following) viewpoint.centre(this.bodies.boundsOf(selected).center);
    stage.materials.uniforms.selectedRow.value = selected?.row ?? -1;
    viewpoint.prepare(stage.canvas.clientWidth / stage.canvas.clientHeight);
    stage.draw(viewpoint.camera, viewpoint.target);
    this.stale = false;
    return true;
  }
}
