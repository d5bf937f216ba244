import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually } from "./rig";
import { isAsleep, isAwake, isBackdrop, newWorld, Screen, type Colour, type View } from "./screen";

const CUBE = { type: "box", size: [1, 1, 1] };
const GROUND = {
  type: "static",
  label: "ground",
  shape: { type: "box", size: [6, 1, 1] },
  position: [0, -0.5, 0],
};
const FRONT: View = { target: [0, 2, 0], distance: 10 };

void test("the picture follows a body as it falls, sleeps, changes and goes", async (t) => {
  const world = newWorld(t);
  await world.daemon({ bodies: [GROUND, { shape: CUBE, position: [0, 4, 0] }] });
  const screen = await Screen.open(t, world, FRONT);
  await screen.shows(0, 2, isAwake);
  await screen.shows(0, 0, isBackdrop);

  world.order({ op: "step", ticks: 38 }); // 2 m of free fall
  await screen.shows(0, 0, isAwake);
  await screen.shows(0, 2, isBackdrop);

  world.order({ op: "step", ticks: 200 });
  await screen.shows(0, -1.5, isAsleep);
  await screen.says("#tick", "238");

  world.order({ op: "set_body", body: 1, shape: { type: "box", size: [5, 1, 1] } });
  await screen.shows(2, -1.5, isAwake);
  world.order({ op: "remove", body: 1 });
  await screen.shows(0, -1.5, isBackdrop);

  await screen.page.setViewportSize({ width: 700, height: 520 }); // room for the graph
  await screen.says("#stages", /solve\s+[1-9]\d*%/);
});

void test("a sensor turns blue while it is filled with water", async (t) => {
  const world = newWorld(t);
  const shape = { type: "box", size: [3, 3, 3] };
  await world.daemon({ bodies: [{ type: "static", sensor: true, shape, position: [0, 2, 0] }] });
  const screen = await Screen.open(t, world, FRONT);
  const isWater = ([r, g, b]: Colour) => g > 70 && b > g && g > 2 * r;
  world.order({ op: "set_body", body: 0, medium: {} });
  await screen.shows(0.3, 0, isWater);
  world.order({ op: "set_body", body: 0, medium: null });
  await screen.shows(0.3, 0, (colour) => !isWater(colour));
});

void test("a click selects a body, and its label stays text", async (t) => {
  const label = `<img src=x onerror="document.title='!'"><b>&lt;`;
  const world = newWorld(t);
  await world.daemon({ bodies: [GROUND, { label, shape: CUBE, mass: 2, position: [0, 0.5, 0] }] });
  world.order({ op: "step", ticks: 20 });
  const screen = await Screen.open(t, world, FRONT);
  await screen.shows(0, -1.5, isAwake);

  await screen.click(0, -1.5);
  await screen.says("#body-label", label);
  await screen.says("#body-contacts", /^ground #0\s+19\.6\d* N$/); // its weight
  await screen.page.click("#body-contacts button");
  await screen.says("#body-label", "ground");
  await screen.says("#body-contacts span", `${label} #1`);
  assert.equal(await screen.page.locator("img").count(), 0);

  await screen.click(2, 2);
  await screen.says("#inspector", "");
  await screen.page.fill("#search", "ONERROR");
  await screen.page.keyboard.press("Enter");
  await screen.says("#body-slot", "#1");
});

// Floats are half a metre apart there, so all of these would land on one spot.
void test("every kind of shape is drawn in its place, 5,000 km from the origin", async (t) => {
  const r = 0.04;
  const ball = { type: "sphere", radius: r };
  const corners = [-r, r].flatMap((x) => [-r, r].map((y) => [x, y, 0]));
  const shapes = [
    ball,
    { type: "box", size: [2 * r, 2 * r, 2 * r] },
    { type: "capsule", radius: r / 2, height: 2 * r },
    { type: "cylinder", radius: r, height: 2 * r },
    { type: "hull", points: [...corners, [0, 0, r]] },
    { type: "compound", children: [{ shape: ball, position: [0, 0, -r] }] },
    { type: "mesh", vertices: [...corners, [0, 2 * r, 0]], triangles: [[0, 2, 4]] },
    { type: "heightfield", heights: [0, 1].map(() => [0, 0]), spacing: r },
  ];
  const spot = (i: number): [number, number] => [0.12 * ((i % 3) - 1), 0.12 * (((i / 3) | 0) - 1)];
  const place = (i: number) => [5e6 + spot(i)[0], spot(i)[1], 5e6];
  const bodies = shapes.map((shape, i) => ({
    type: "static",
    label: shape.type,
    shape,
    position: place(i),
    rotation: shape.type === "heightfield" ? [1, 0, 0, 1] : [0, 0, 0, 1],
  }));
  const world = newWorld(t);
  await world.daemon({
    bodies: [
      ...bodies,
      { type: "static", label: "sensor", sensor: true, shape: ball, position: place(8) },
    ],
  });
  const screen = await Screen.open(t, world, { target: [5e6, 0, 5e6], distance: 0.7 });
  await screen.shows(spot(7)[0] + 0.01, spot(7)[1] - 0.01, (colour) => !isBackdrop(colour));
  for (const [i, name] of [...shapes.map(({ type }) => type), "sensor"].entries()) {
    await screen.click(spot(i)[0] + 0.01, spot(i)[1] - 0.01);
    await screen.says("#body-label", name);
  }
});

void test("scaled, mirrored and tapered shapes, holes and planes are drawn as they are", async (t) => {
  const facing = [1, 0, 0, 1];
  const ball = { shape: { type: "sphere", radius: 0.2 }, position: [0.5, 0, 0] };
  const heights = [0, 1].map(() => [0, 0, 0]);
  const bodies = [
    { label: "plane", shape: { type: "plane" }, position: [0, 0, -1], rotation: facing },
    { label: "arm", shape: { type: "compound", children: [ball] }, scale: [-4, 4, 4] },
    {
      label: "cone",
      shape: { type: "cylinder", radius: 1, height: 2, top_radius: 0 },
      scale: [1, -1, 1],
    },
    {
      label: "field",
      shape: { type: "heightfield", heights, spacing: 1, holes: [1] },
      scale: [-1, 1, 1],
      position: [3.5, 0.5, 0],
      rotation: facing,
    },
  ];
  const world = newWorld(t);
  await world.daemon({ bodies: bodies.map((body) => ({ type: "static", ...body })) });
  const screen = await Screen.open(t, world, { target: [0, 0, 0], distance: 12 });
  await screen.shows(3, 0, (colour) => !isBackdrop(colour));
  const spots: [number, number, string][] = [
    [-2, 0, "arm"],
    [2, 0, "plane"],
    [0.6, 0.7, "cone"],
    [0.6, -0.7, "plane"],
    [3, 0, "field"],
  ];
  for (const [x, y, name] of spots) {
    await screen.click(x, y);
    await screen.says("#body-label", name);
  }
});

void test("joints, contacts and rays are drawn where they are", async (t) => {
  const world = newWorld(t);
  await world.daemon({
    bodies: [GROUND, { shape: CUBE, position: [2, 0.5, 0] }, { shape: CUBE, position: [0, 2, 0] }],
    joints: [{ type: "ball", a: 0, b: 2, anchor: [0, 4, 0] }],
  });
  world.order({ op: "step", ticks: 5 });
  const screen = await Screen.open(t, world, FRONT);
  await screen.shows(0, 2, (colour) => Math.min(...colour) > 220);
  await screen.page.keyboard.press("j");
  await screen.shows(0, 2, isBackdrop);
  await screen.page.keyboard.press("c");
  await screen.shows(2, -2, ([r, g]) => r > 220 && g < 110);
  world.order({ op: "raycast", origin: [-2, 4, 0.5], direction: [0, -1, 0] });
  await screen.shows(-2 / 0.95, -2 / 0.95, ([r, g, b]) => r < 130 && g > 200 && b > 200);
});

void test("wheels and the forces on their tyres are drawn", async (t) => {
  const world = newWorld(t);
  const wheels = [2, -2].flatMap((x) =>
    [1, -1].map((z) => ({ position: [x, -0.5, z], radius: 0.5 })),
  );
  await world.daemon({
    bodies: [
      { ...GROUND, shape: { type: "box", size: [6, 1, 6] } },
      { shape: CUBE, position: [0, 1, 1], lock_rotation: true },
    ],
    vehicles: [{ body: 1, wheels }],
  });
  world.order({ op: "step", ticks: 5 });
  const screen = await Screen.open(t, world, FRONT);
  await screen.shows(2, -0.8, ([r, g, b]) => r < 140 && g > 200 && b < 150);
  await screen.shows(2.29, -1.3, ([r, g, b]) => r > 180 && g > 150 && b < 140);
  world.order({ op: "remove_vehicle", vehicle: 0 });
  await screen.shows(2, -0.8, ([, g]) => g < 200);
});

void test("with --control the page steps, runs and pauses the world", async (t) => {
  const world = newWorld(t);
  await world.daemon({ bodies: [GROUND] });
  const screen = await Screen.open(t, world, FRONT, "--control");
  await screen.page.click("#step");
  await screen.page.keyboard.press("Shift+Period");
  await screen.says("#tick", "11");
  assert.equal(world.order({ op: "hash" }).tick, 11);
  await screen.page.click("#pause");
  await screen.says("#state", "running");
  await screen.page.keyboard.press("Space");
  await screen.says("#state", "paused");
  assert.equal(world.order({ op: "world" }).manual, true);
});

void test("the page and the terminal say when the daemon goes, and it can come back", async (t) => {
  const world = newWorld(t);
  const daemon = await world.daemon({ bodies: [{ shape: CUBE, position: [0, 4, 0] }] });
  const screen = await Screen.open(t, world, FRONT);
  await screen.says("#read-only", "read-only");
  await screen.shows(0, 2, isAwake);

  await daemon.end("SIGKILL");
  await screen.says("#trouble", /“test” has gone/);
  const terminal = () => screen.viewer.errors;
  await eventually(terminal, (text) => text.includes("the daemon has died"));

  await world.daemon({ bodies: [{ body: 5, shape: CUBE, position: [2, 2, 0] }] });
  await screen.shows(2, 0, isAwake);
  await screen.shows(0, 2, isBackdrop);
  await screen.says("#trouble", "");

  assert.equal(await screen.viewer.end(), 0);
  await screen.says("#trouble", /physctl view has ended/);
});

void test("a replay has a timeline, which seeks forward and back", async (t) => {
  const world = newWorld(t);
  const journal = `${world.folder}/journal`;
  const scene = { bodies: [GROUND, { shape: CUBE, position: [0, 4, 0] }] };
  const daemon = await world.daemon(scene, "--journal", journal);
  world.order({ op: "step", ticks: 200 });
  await daemon.end();
  await world.start("physctl", "replay", journal, "--serve");
  const screen = await Screen.open(t, world, FRONT);
  await screen.says("#scrub-end", /200 ticks/);

  await screen.page.fill("#scrub", "200");
  await screen.shows(0, -1.5, isAsleep);
  await screen.page.fill("#scrub", "39");
  await screen.shows(0, 0, isAwake);
  await screen.says("#tick", "39");
  await screen.page.click("#back");
  await screen.says("#tick", "38");
  assert.equal(world.order({ op: "hash" }).tick, 38);
});

void test("a slice shows the chosen layer of a field, and follows its values", async (t) => {
  const isGreatest = ([r, g, b]: Colour) => r > 180 && r > 2 * g && r > 2 * b;
  const isLeast = ([r, , b]: Colour) => b > 100 && b > 2 * r;
  const world = newWorld(t);
  const grid = { field: 7, origin: [-2, 0, -3], cell: 2, counts: [2, 2, 2] };
  await world.daemon({ fields: [{ ...grid, values: [0, 0, 0, 5, 1, 9, 1, 1] }] });
  const screen = await Screen.open(t, world, FRONT);
  await screen.says("#field-greatest", "9");
  await screen.shows(1, -1, isGreatest);
  await screen.shows(1, 1, isLeast);
  await screen.page.fill("#field-layer", "0");
  await screen.shows(1, 1, isGreatest);
  world.order({ op: "set_samples", field: 7, indices: [0], values: [300] });
  await screen.says("#field-greatest", "300");
  await screen.shows(-1, -1, isGreatest);
});

void test("an agent is drawn on its road, and then in its cell of a zone", async (t) => {
  const world = newWorld(t);
  const centerline = [-30, 30].map((x) => [x, 0, 0]);
  const layout = { type: "spread", cells: 2, spacing: 8 };
  await world.daemon({
    roads: [{ road: 0, centerline, lanes: 1, lane_width: 3, speed_limit: 10 }],
    zones: [{ zone: 0, road: 0, start: 26, end: 34, policy: "exclusive", layout, open: false }],
    agents: [{ agent: 3, road: 0, distance: 22, length: 2 }],
  });
  const screen = await Screen.open(t, world, { target: [0, 0, 0], distance: 30, down: true });
  await screen.shows(7, 0.8, (colour) => !isBackdrop(colour));
  await screen.shows(0, 4.7, isBackdrop);
  await screen.click(-8.2, 0);
  await screen.says("#body-label", "agent 3");
  await screen.page.keyboard.press("Escape");

  world.order({ op: "step", ticks: 900 });
  await screen.says("#zones", /zone 0 · closed\s+1 in 2 cells/);
  await screen.click(0.6, 4.1); // the first cell is on the left of the road
  await screen.says("#body-look", "seated");
});
