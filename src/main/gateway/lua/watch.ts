// Follows a Lua state from outside: how much memory it has, and which line it is on.
import type { Machine, State } from './machine.ts'

const HOOK = { line: 4, count: 8 }
const LINE_EVENT = 2
const INSTRUCTIONS_PER_LOOK = 2000
/** Following every line is slow, so it lasts only this long after the start and after each wait. */
const FOLLOWED_LINES = 300
/** Offsets in a `lua_Debug`. */
const DEBUG = { event: 0, source: 16, sourceLength: 20, line: 24, size: 128 }
const CHUNK_NAME = '=script'
const MOST_FRAMES = 30
/** Lua collects no garbage to make room for a buffer or a stack. They may overdraw, until the next new object. */
const OVERDRAFT = 1.5

export interface Watcher {
  onLine(line: number): void
  onOutOfMemory(line: number | undefined): never
}

export class Watch {
  mostBytes = Infinity
  readonly #machine: Machine
  readonly #watcher: Watcher
  readonly #allocator: number
  readonly #hook: number
  readonly #debug: number
  readonly #sourceAndLine: number
  #state: State = 0
  #usedBytes = 0
  #refusedBytes = 0
  #refusedLine: number | undefined
  #linesLeft = 0

  constructor(machine: Machine, watcher: Watcher) {
    const { c } = machine
    this.#machine = machine
    this.#watcher = watcher
    this.#allocator = machine.addFunction(
      (_, address, old, size) => this.#allocate(address, old, size >>> 0),
      'iiiii',
    )
    this.#hook = machine.addFunction((L, debug) => this.#look(L, debug), 'vii')
    this.#debug = c.malloc(DEBUG.size)
    this.#sourceAndLine = machine.constant('Sl')
  }

  newState(): State {
    this.mostBytes = Infinity
    return (this.#state = this.#machine.c.lua_newstate(this.#allocator, 0))
  }

  follow(L: State): void {
    this.#linesLeft = FOLLOWED_LINES
    this.#machine.c.lua_sethook(L, this.#hook, HOOK.line | HOOK.count, INSTRUCTIONS_PER_LOOK)
  }

  /** The innermost line of the script itself. */
  lineOf(L: State): number | undefined {
    const { c, heap } = this.#machine
    for (let level = 0; level < MOST_FRAMES && c.lua_getstack(L, level, this.#debug); level++) {
      c.lua_getinfo(L, this.#sourceAndLine, this.#debug)
      const line = heap.readInt32LE(this.#debug + DEBUG.line)
      if (line < 1 || heap.readUInt32LE(this.#debug + DEBUG.sourceLength) !== CHUNK_NAME.length) continue
      const source = heap.readUInt32LE(this.#debug + DEBUG.source)
      if (heap.toString('latin1', source, source + CHUNK_NAME.length) === CHUNK_NAME) return line
    }
    return undefined
  }

  /** Ends a script that was refused memory and went on. */
  checkMemory(): void {
    if (this.#refusedBytes) this.#watcher.onOutOfMemory(this.#refusedLine)
  }

  /** Ahead of anything that may take long without running an instruction. */
  noteLine(L: State): void {
    const line = this.lineOf(L)
    if (line) this.#watcher.onLine(line)
  }

  #look(L: State, debug: number): void {
    const { c, heap } = this.#machine
    this.checkMemory()
    this.noteLine(L)
    // Setting a hook walks the whole stack, so it is done only while lines are still followed.
    if (heap.readInt32LE(debug + DEBUG.event) === LINE_EVENT && --this.#linesLeft <= 0)
      c.lua_sethook(L, this.#hook, HOOK.count, INSTRUCTIONS_PER_LOOK)
  }

  /** Refused once, Lua collects its garbage and asks for the same again. Any other sequel is the end. */
  #allocate(address: number, oldSize: number, size: number): number {
    const { c } = this.#machine
    const growth = address ? size - oldSize : size
    if (size === 0) {
      if (address) c.free(address)
      this.#usedBytes += growth
      return 0
    }
    // For a new object, the old size is its type.
    const most = !address && oldSize ? this.mostBytes : this.mostBytes * OVERDRAFT
    const moved = growth > 0 && this.#usedBytes + growth > most ? 0 : c.realloc(address, size)
    if (!moved || size !== this.#refusedBytes) this.checkMemory()
    if (moved) this.#usedBytes += growth
    else this.#refusedLine = this.lineOf(this.#state)
    this.#refusedBytes = moved ? 0 : size
    return moved
  }
}
