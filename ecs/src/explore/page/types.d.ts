// The answers of the JSON API, as docs/explorer.md describes them.

// A whole number that a double cannot hold is kept as its text.
interface RawJson {
  rawJSON: string;
}

interface JSON {
  rawJSON(text: string): RawJson;
  isRawJSON(value: unknown): value is RawJson;
}

type Point = [number, number];
type Rect = [Point, Point];

interface Status {
  tick: number;
  revision: number;
  paused: boolean;
  notice: string | null;
  speed: number | null;
  ticks_per_second: number;
  counts: Record<string, number>;
  snapshots: { snapshot: number; tick: number }[];
  restarts: number | null;
  parameters: Parameter[];
}

interface Parameter {
  name: string;
  about: string;
  value: string;
}

interface Archetype {
  name: string;
  fields: { name: string; type: string; is_link: boolean }[];
  subscriptions: { name: string; is_state: boolean }[];
}

type LayerKind = "field" | "lattice" | "grid" | "points";

interface World {
  name: string;
  archetypes: Archetype[];
  resources: { name: string; type: string }[];
  layers: { name: string; kind: LayerKind; archetypes: string[]; depth: number; shown: boolean }[];
  colours: string[];
  allows_changes: boolean;
  has_snapshots: boolean;
}

interface Camera {
  x: number;
  y: number;
  scale: number;
}

interface Legend {
  classes: string[];
  range: [number, number] | null;
}

interface Drawn {
  name: string;
  kind: LayerKind;
  one_in: number;
  shades: string;
  legend?: Legend;
}

interface DrawnPoints extends Drawn {
  window: Rect;
  points: string;
}

interface DrawnCells extends Drawn {
  first: Point;
  size: Point;
  stride: number;
  hexagonal: boolean;
}

interface Frame {
  tick: number;
  revision: number;
  view: Camera;
  bounds: Rect;
  selected: Point | null;
  colour: string;
  legend: Legend;
  layers: (DrawnPoints | DrawnCells)[];
}

interface Picked {
  entity: string | null;
  values: Record<string, string>;
}

interface Rows {
  total: number;
  rows: { id: string; subscriptions: string[]; fields: Record<string, unknown> }[];
}

interface Field {
  name: string;
  type: string;
  value: unknown;
  editable: boolean;
  target: string | null;
}

interface Others {
  name: string;
  direction?: string;
  total: number;
  listed: { id: string; payload?: unknown }[];
}

interface Entity {
  id: string;
  subscriptions: string[];
  fields: Field[];
  cells: Record<string, string>;
  children: Others[];
  pairs: Others[];
}

interface Line {
  name: string;
  archetype: string | null;
  values: (number | null)[];
}

interface Series {
  ticks: number[];
  lines: Line[];
}

interface Timing {
  runs: number;
  median_ms: number;
  worst_ms: number;
  total_ms: number;
}

interface Step {
  name: string;
  inserted: boolean;
  exclusive: boolean;
  conditions: string[];
  waits_for: [string, string] | null;
  tiles: number | null;
  time: Timing | null;
}

interface Plan {
  stages: Step[][];
  tiles: { archetypes: string[]; in_order: boolean; ended_by: [string, string] | null }[];
  time: Timing;
}

interface Table {
  name: string;
  kind: string;
  len: number;
  bytes: number;
  parts: { name: string; len?: number; bytes: number }[];
}

interface Clients {
  total: number;
  listed: { client: unknown; avatar: string | null; view: number; bytes: number; loss: number | null }[];
}

interface Systems {
  plan: Plan;
  memory: Table[];
  clients: Clients | null;
}

interface Answers {
  status: Status;
  world: World;
  map: Frame | null;
  pick: Picked;
  entities: Rows;
  entity: Entity;
  resource: Field;
  series: Series;
  systems: Systems;
}

type Query = Record<string, string | number | boolean | string[] | null | undefined>;
