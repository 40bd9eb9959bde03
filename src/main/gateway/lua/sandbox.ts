// Runs scripts, one at a time and each in a new Lua state. It blocks while a script waits for a call, so `:await()`
// works anywhere: no coroutine has to yield.
import { messageOf, UserError } from '../../../shared/errors.ts'
import { DEFAULT_LIMITS } from '../../../shared/gateway-config.ts'
import { REGISTRY, TYPE, type Machine, type State } from './machine.ts'
import { MEGABYTE, type Answer, type Ending, type Job, type Limit, type Report } from './messages.ts'
import { HOST_FUNCTIONS, PRELUDE } from './prelude.ts'
import { isToolResult, outcomeOf, structuredResult, textResult } from './tool-results.ts'
import { Values, type Room } from './values.ts'
import { Watch } from './watch.ts'

const LIBRARIES = ['base', 'coroutine', 'math', 'string', 'table', 'utf8'] as const
const ALL_RESULTS = -1
const FIRST_UPVALUE = REGISTRY - 1
const MOST_PRINTED = 8192
const LONGEST_ERROR = 8192
const LONGEST_TOOL_NAME = 1024
/** Of the memory limit, for one text of `json`: working on it takes several times its size outside Lua. */
const JSON_SHARE = 1 / 4

export interface Outside {
  report(report: Report): void
  /** Blocks until the answer comes. */
  receive(): Answer
  /** Blocks for good. */
  halt(): never
  onLine(line: number): void
}

/** Takes its arguments from the stack, and gives the number of results that it has pushed. */
type HostFunction = (L: State) => number

export class Sandbox {
  readonly #machine: Machine
  readonly #outside: Outside
  readonly #watch: Watch
  readonly #libraryNames: number[]
  readonly #hostFunctions: number[]
  readonly #prelude: { address: number; length: number }
  #state: State = 0
  #values: Values
  #limits = DEFAULT_LIMITS
  #ending: Ending = {}
  #calls = 0
  #printed = 0

  constructor(machine: Machine, outside: Outside) {
    this.#machine = machine
    this.#outside = outside
    this.#values = new Values(machine)
    this.#watch = new Watch(machine, {
      onLine: (line) => outside.onLine(line),
      onOutOfMemory: (line) => this.#halt('memory', line),
    })
    this.#libraryNames = LIBRARIES.map((name) => machine.constant(name === 'base' ? '_G' : name))
    const functions = this.#functions()
    this.#hostFunctions = HOST_FUNCTIONS.map((name) => this.#register(functions[name]))
    this.#prelude = this.#compile(PRELUDE)
  }

  /** Makes the state for the next script, which is best done before that arrives. */
  prepare(): void {
    const machine = this.#machine
    const { c } = machine
    if (this.#state) c.lua_close(this.#state)
    const L = (this.#state = this.#newState())
    if (c.luaL_loadbufferx(L, this.#prelude.address, this.#prelude.length, 0, 0))
      throw new Error(machine.readableAt(L, -1))
    for (const address of this.#hostFunctions) c.lua_pushcclosure(L, address, 0)
    c.lua_callk(L, this.#hostFunctions.length, ALL_RESULTS, 0, 0)
    machine.keepMarks(L)
    this.#values = new Values(machine)
    this.#ending = {}
    this.#calls = this.#printed = 0
  }

  run({ source, servers, limits }: Job): Ending {
    const machine = this.#machine
    const L = this.#state
    machine.pushText(L, source)
    machine.pushText(L, servers.join(' '))
    machine.c.lua_pushinteger(L, BigInt(Math.floor(Math.random() * 2 ** 53)))
    this.#limits = limits
    this.#watch.mostBytes = limits.memoryMegabytes * MEGABYTE
    this.#watch.follow(L)
    const status = machine.c.lua_pcallk(L, 3, 0, 0, 0, 0)
    this.#watch.checkMemory()
    return status ? { failure: { message: machine.readableAt(L, -1), line: undefined } } : this.#ending
  }

  #newState(): State {
    const { c } = this.#machine
    const L = this.#watch.newState()
    for (const [index, name] of LIBRARIES.entries()) {
      c[`luaopen_${name}`](L)
      c.lua_setglobal(L, this.#libraryNames[index] ?? 0)
    }
    return L
  }

  /** To bytecode without line numbers: it loads faster, and no error points into it. */
  #compile(source: string): { address: number; length: number } {
    const machine = this.#machine
    const { c } = machine
    const L = this.#newState()
    machine.withBytes('return string.dump(assert(load(...)), true)', (address, length) =>
      c.luaL_loadbufferx(L, address, length, 0, 0),
    )
    machine.pushText(L, source)
    if (c.lua_pcallk(L, 1, 1, 0, 0, 0)) throw new Error(machine.readableAt(L, -1))
    const bytecode = Buffer.from(machine.bytesAt(L, -1))
    c.lua_close(L)
    return { address: machine.constant(bytecode), length: bytecode.length }
  }

  #register(hostFunction: HostFunction): number {
    const machine = this.#machine
    return machine.addFunction((L) => {
      this.#watch.checkMemory()
      try {
        return hostFunction(L)
      } catch (error) {
        // Lua's own errors pass through here too, as thrown numbers.
        if (!(error instanceof UserError)) throw error
        const line = this.#watch.lineOf(L)
        machine.c.lua_settop(L, 0)
        machine.pushText(L, line ? `script:${line}: ${error.message}` : error.message)
        return machine.c.lua_error(L)
      }
    }, 'ii')
  }

  #halt(limit: Limit, line: number | undefined): never {
    this.#outside.report({ type: 'limit', limit, line })
    return this.#outside.halt()
  }

  #room(L: State, limit: 'memory' | 'result' | 'arguments'): Room {
    const megabytes =
      limit === 'memory' ? this.#limits.memoryMegabytes * JSON_SHARE : this.#limits.outputMegabytes
    return { bytes: megabytes * MEGABYTE, exceed: () => this.#halt(limit, this.#watch.lineOf(L)) }
  }

  #functions(): Record<(typeof HOST_FUNCTIONS)[number], HostFunction> {
    const machine = this.#machine
    const { c } = machine
    const callUpvalue = this.#register((L) => {
      c.lua_pushvalue(L, FIRST_UPVALUE)
      c.lua_rotate(L, 1, 1)
      c.lua_callk(L, c.lua_gettop(L) - 1, ALL_RESULTS, 0, 0)
      return c.lua_gettop(L)
    })
    const noteAndRun = this.#register((L) => {
      this.#watch.noteLine(L)
      return machine.runInPlace(L, FIRST_UPVALUE)
    })
    return {
      // A tail call to a Lua function drops the caller's frame, and its line. One to a C function does not.
      framed: (L) => {
        c.lua_pushcclosure(L, callUpvalue, 1)
        return 1
      },
      // For a C function that may run out the time, so that the error names its line.
      noted: (L) => {
        c.lua_pushcclosure(L, noteAndRun, 1)
        return 1
      },
      // Userdata, from a metatable and a content that only `unbox` reaches.
      box: (L) => {
        c.lua_settop(L, 2)
        c.lua_newuserdatauv(L, 0, 1)
        c.lua_rotate(L, 1, 1)
        c.lua_setiuservalue(L, 1, 1)
        c.lua_setmetatable(L, 1)
        return 1
      },
      unbox: (L) => {
        if (c.lua_type(L, 1) !== TYPE.userdata) return 0
        c.lua_getiuservalue(L, 1, 1)
        return 1
      },
      line: (L) => {
        const line = this.#watch.lineOf(L)
        if (line) c.lua_pushinteger(L, BigInt(line))
        return line ? 1 : 0
      },
      start: (L) => this.#start(L),
      await: (L) => this.#await(L),
      encode: (L) => {
        machine.pushText(L, this.#values.textAt(L, 1, 'json.encode: value', this.#room(L, 'memory')))
        return 1
      },
      decode: (L) => this.#decode(L),
      print: (L) => {
        if (this.#printed > MOST_PRINTED) return 0
        const text = `${machine.bytesAt(L, 1).toString('utf8', 0, MOST_PRINTED * 4)}\n`
        const kept = text.slice(0, MOST_PRINTED - this.#printed)
        this.#printed += text.length
        this.#outside.report({
          type: 'print',
          text: kept === text ? text : `${kept}… (the rest was dropped)`,
        })
        return 0
      },
      result: (L) => {
        this.#ending.result = this.#resultOf(L)
        return 0
      },
      fail: (L) => {
        const line = c.lua_tonumberx(L, 2, 0) || undefined
        this.#ending = {
          failure: { message: machine.bytesAt(L, 1).toString('utf8', 0, LONGEST_ERROR), line },
        }
        return 0
      },
    }
  }

  #start(L: State): number {
    const machine = this.#machine
    const [server, tool] = [machine.readableAt(L, 1), machine.readableAt(L, 2)]
    if (tool.length > LONGEST_TOOL_NAME) throw new UserError(`${server} has no tool with so long a name`)
    const text = this.#values.textAt(L, 3, `${server}.${tool}: arguments`, this.#room(L, 'arguments'))
    if (!text.startsWith('{') && text !== '[]')
      throw new UserError(`${server}.${tool} takes named arguments, as in { key = value }, not an array`)
    const line = this.#watch.lineOf(L)
    const id = ++this.#calls
    if (id > this.#limits.calls) this.#halt('calls', line)
    this.#outside.report({ type: 'call', id, server, tool, arguments: text === '[]' ? '{}' : text, line })
    machine.c.lua_pushinteger(L, BigInt(id))
    return 1
  }

  #await(L: State): number {
    const machine = this.#machine
    this.#watch.noteLine(L)
    this.#outside.report({ type: 'await', id: machine.c.lua_tonumberx(L, 1, 0) })
    const outcome = outcomeOf(this.#outside.receive())
    this.#watch.follow(L)
    machine.c.lua_pushboolean(L, Number('json' in outcome))
    if ('failure' in outcome) machine.pushText(L, outcome.failure)
    else {
      try {
        this.#values.push(L, outcome.json)
        if (outcome.isWholeResult) machine.mark(L, 'toolResult')
      } catch (error) {
        if (!(error instanceof UserError)) throw error
        machine.c.lua_settop(L, 0)
        machine.c.lua_pushboolean(L, 0)
        machine.pushText(L, error.message)
      }
    }
    return 2
  }

  #decode(L: State): number {
    const machine = this.#machine
    machine.c.lua_settop(L, 1)
    if (machine.markAt(L, 1) === 'promise')
      throw new UserError('json.decode was given a promise; add :await() to the call to get its value')
    if (machine.c.lua_type(L, 1) !== TYPE.string)
      throw new UserError('json.decode takes a string; :await() gives a value that is decoded already')
    const room = this.#room(L, 'memory')
    if (machine.bytesAt(L, 1).length > room.bytes) room.exceed()
    const text = machine.textAt(L, 1)
    if (text === undefined) throw new UserError('json.decode: the text is not valid UTF-8')
    try {
      JSON.parse(text)
    } catch (error) {
      throw new UserError(`json.decode: ${messageOf(error)}`)
    }
    this.#values.push(L, text)
    return 1
  }

  #resultOf(L: State): string {
    const machine = this.#machine
    const room = this.#room(L, 'result')
    const type = machine.c.lua_type(L, 1)
    if (type === TYPE.string)
      return machine.bytesAt(L, 1).length > room.bytes ? room.exceed() : textResult(machine.readableAt(L, 1))
    const json = this.#values.textAt(L, 1, 'result', room)
    if (type !== TYPE.table) return textResult(json)
    return isToolResult(json, machine.markAt(L, 1) === 'toolResult') ? json : structuredResult(json)
  }
}
