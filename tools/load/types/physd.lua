---@meta
-- What `physctl load` gives a script, for editors and for the Lua language server's type check.
-- docs/load-tests.md has the reference, and docs/port.md the fields of each op.

---@alias Vector [number, number, number]
---@alias Rotation [number, number, number, number]
---@alias Ramp number|[number, number] a level, or from one to another

---@class Hit
---@field body integer
---@field distance number
---@field point Vector
---@field normal Vector
---@field inside boolean
---@field user string

---@class Overlap
---@field body integer
---@field depth number
---@field point Vector
---@field normal Vector

---@class MoveHit
---@field body integer
---@field point Vector
---@field normal Vector
---@field material integer
---@field user string

---@class Moved
---@field position Vector?
---@field grounded boolean
---@field wall boolean
---@field ceiling boolean
---@field crushed boolean
---@field shove Vector
---@field hits MoveHit[]

---@class Body
---@field body integer
---@field position Vector
---@field rotation Rotation
---@field velocity Vector
---@field asleep boolean
---@field label string

---@class World
---@field tick integer
---@field rate integer
---@field bodies integer
---@field awake integer
---@field max_bodies integer

---A connection. Every op of the port is a method; these are the common ones. One that fails gives
---nil, the error's code and its message.
---@class Controls
---@field vehicle integer
---@field throttle number?
---@field steer number?
---@field brake number?
---@field handbrake number?

---@alias Vehicle { speed: number, rpm: number, gear: integer, wheels: table[] }
---@alias Poses { bodies: integer[], positions: Vector[], rotations: Rotation[]? }
---@alias Placement { file: string, position: Vector?, rotation: Rotation? }
---@alias Scene { scene: integer, bodies: integer[], joints: integer[], vehicles: integer[] }
---@alias Overlaps { found: integer[], hits: Overlap[] }

---@class Client
---@field index integer its number in its scenario, from 1
---@field data table for the script's own use
---@field add_body fun(self, fields: table): integer?, string?, string?
---@field add_static_box fun(self, fields: { position: Vector?, size: Vector }): integer?
---@field add_dynamic_box fun(self, fields: { position: Vector?, size: Vector }): integer?
---@field add_character fun(self, fields: table): integer?, string?, string?
---@field add_joint fun(self, fields: table): integer?, string?, string?
---@field add_vehicle fun(self, fields: table): integer?, string?, string?
---@field drive fun(self, fields: Controls): table?
---@field vehicle fun(self, fields: { vehicle: integer }): Vehicle?
---@field set_joint_targets fun(self, fields: { joints: integer[], rotations: Rotation[] }): table?
---@field set_poses fun(self, fields: Poses): table?
---@field set_history fun(self, fields: { ticks: integer, mask: integer? }): table?
---@field rewind_bodies fun(self, fields: { bodies: integer[], tick: integer }): table?
---@field step_bodies fun(self, fields: { ticks: integer? }?): table?
---@field ignore_pair fun(self, fields: { a: integer, b: integer, ignore: boolean? }): table?
---@field states fun(self, fields: { bodies: integer[] }): { states: table[] }?, string?, string?
---@field load_scene fun(self, fields: Placement): Scene?, string?, string?
---@field unload_scene fun(self, scene: integer): table?, string?, string?
---@field remove fun(self, body: integer): table?, string?, string?
---@field body fun(self, body: integer): Body?, string?, string?
---@field world fun(self): World
---@field contact_events fun(self): { events: table[], lost: integer? }
---@field raycast fun(self, fields: table): { hit: Hit?, tick: integer }?, string?, string?
---@field ask_raycast fun(self, fields: table): integer?, string?, string?
---@field cast_shape fun(self, fields: table): { hit: Hit? }?, string?, string?
---@field overlap_shape fun(self, fields: table): Overlaps?, string?, string?
---@field closest_point fun(self, fields: { point: Vector, max_distance: number? }): { hit: Hit? }?
---@field explode fun(self, fields: { center: Vector, radius: number, impulse: number }): table?
---@field move_character fun(self, fields: { body: integer, delta: Vector }): Moved?
---@field await fun(self, ticket: integer): table?, string?, string?
---@field wait fun(self, fields: { tick: integer }?): { tick: integer, hash: string }
---@field [string] fun(self, fields: any): any, string?, string?

---@class Scenario
---@field name string?
---@field clients integer? 1
---@field rate number? actions a second for each client: 60
---@field random boolean? at random moments, and not evenly
---@field observer boolean?
---@field start fun(client: Client)? runs once for each client
---@field action fun(client: Client, number: integer): any

---@class Load
---@field rate Ramp?
---@field clients Ramp?

---@class Stage: Load
---@field seconds number
---@field name string?
---@field warm_up boolean? leaves it out of the total
---@field scenarios table<string, Load>?

---In milliseconds. All but the count are absent if that is 0.
---@class Times
---@field count integer
---@field mean number?
---@field p50 number?
---@field p95 number?
---@field p99 number?
---@field max number?

---@class Figures
---@field seconds number
---@field answer Times
---@field order Times
---@field tick Times
---@field work Times
---@field lag Times
---@field ops table<string, Times>
---@field split table<string, number>
---@field actions integer
---@field dropped integer
---@field orders integer
---@field questions integer
---@field errors integer
---@field lost_events integer
---@field overruns integer
---@field skipped integer
---@field backlog integer
---@field bodies integer
---@field awake integer
---@field contacts integer
---@field generator_busy number
---@field generator_lagged boolean

test = {}

---The value of `--set NAME=VALUE`, or else the default.
---@param name string
---@param default number
---@return integer|number
---@overload fun(name: string, default: string): string
---@overload fun(name: string, default: boolean): boolean
function test.option(name, default) end

---The flags of a daemon that the test starts for itself, and its `scene`.
---@param settings table<string, string|number|boolean>
function test.daemon(settings) end

---How long the daemon may leave anything waiting before the test gives up: 30.
---@param seconds number
function test.patience(seconds) end

---@param rule string such as "answer p99 < 5" or "overruns == 0"
---@param stage string? else the total
function test.threshold(rule, stage) end

---@param settings { name: string?, observer: boolean? }?
---@return Client
function test.connect(settings) end

---@param scenario Scenario
function test.scenario(scenario) end

---Runs all scenarios for a time.
---@param stage Stage
---@return Figures
function test.stage(stage) end

---@param seconds number
function test.sleep(seconds) end

---@return number seconds since the script began
function test.now() end

---Counts an error unless the condition holds.
---@generic T
---@param condition T
---@param message string?
---@return T
function test.check(condition, message) end

---Puts a figure of the script's own into the reports.
---@param name string
---@param value number
function test.result(name, value) end
