// JSON text to Lua values and back, with nothing lost on the way.
import { UserError } from '../../../shared/errors.ts'
import { canonicalNumber, skipSpace, tokenEnd } from '../../../shared/json-text.ts'
import { TYPE, type Machine, type State } from './machine.ts'

const DEEPEST = 1000
const TOO_DEEP = `is nested more than ${DEEPEST} levels deep`
/** What one level of nesting needs of Lua's stack. */
const SLOTS = 8
const INTEGER = /^-?\d+$/
const MOST_SPELLINGS = 100_000

type Path = (string | number)[]

function pathText(root: string, path: Path): string {
  const steps = path.map((key) =>
    typeof key === 'string' && /^[a-z_]\w*$/i.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`,
  )
  return root + (steps.length > 12 ? [...steps.slice(0, 8), '…', ...steps.slice(-3)] : steps).join('')
}

/** With a point or an exponent, so that it is read back as a float. Past 2^63 no integer could be meant. */
function floatText(value: number): string {
  const text = Object.is(value, -0) ? '-0' : String(value)
  return INTEGER.test(text) && Math.abs(value) <= 2 ** 63 ? `${text}.0` : text
}

export interface Room {
  bytes: number
  exceed(): never
}

/** One script's values. What it throws as a `UserError` is the script's mistake. */
export class Values {
  readonly #machine: Machine
  /** Decimals that came with more digits than a float holds. Null where two of them are the same float. */
  readonly #spellings = new Map<number, string | null>()

  constructor(machine: Machine) {
    this.#machine = machine
  }

  /** Pushes the value of `text`, which must be valid JSON. */
  push(L: State, text: string): void {
    const machine = this.#machine
    const { c } = machine
    let at = 0

    const table = (depth: number, isArray: boolean) => {
      if (depth >= DEEPEST || !c.lua_checkstack(L, SLOTS)) throw new UserError(`the JSON ${TOO_DEEP}`)
      c.lua_createtable(L, 0, 0)
      if (isArray) machine.mark(L, 'array')
      at = skipSpace(text, at + 1)
      for (let index = 1n; text[at] !== ']' && text[at] !== '}';) {
        value(depth + 1)
        if (isArray) c.lua_rawseti(L, -2, index++)
        else {
          at++
          value(depth + 1)
          c.lua_rawset(L, -3)
        }
        if (text[at] === ',') at++
      }
      at++
    }

    const value = (depth: number) => {
      at = skipSpace(text, at)
      const first = text[at]
      if (first === '[' || first === '{') table(depth, first === '[')
      else {
        const token = text.slice(at, (at = tokenEnd(text, at)))
        if (first === '"')
          machine.pushText(L, token.includes('\\') ? (JSON.parse(token) as string) : token.slice(1, -1))
        else if (first === 'n') machine.pushMark(L, 'null')
        else if (first === 't' || first === 'f') c.lua_pushboolean(L, Number(first === 't'))
        else this.#pushNumber(L, token)
      }
      at = skipSpace(text, at)
    }

    value(0)
  }

  #pushNumber(L: State, token: string): void {
    const { c } = this.#machine
    const isInteger = INTEGER.test(token) && token !== '-0'
    if (isInteger && token.length <= 20) {
      const integer = BigInt(token)
      if (token.length < 19 || BigInt.asIntN(64, integer) === integer) return c.lua_pushinteger(L, integer)
    }
    const float = Number(token)
    const mayDiffer = token.length > 15 || /e/i.test(token)
    if (mayDiffer && token !== String(float)) {
      const isHuge = isInteger || !Number.isFinite(float)
      if (isHuge) return this.#pushHuge(L, token)
      if (canonicalNumber(token) !== canonicalNumber(String(float))) {
        if (float === 0) return this.#pushHuge(L, token)
        const known = this.#spellings.get(float)
        if (this.#spellings.size < MOST_SPELLINGS)
          this.#spellings.set(float, known === undefined || known === token ? token : null)
      }
    }
    c.lua_pushnumber(L, float)
  }

  #pushHuge(L: State, token: string): void {
    const machine = this.#machine
    machine.c.lua_newuserdatauv(L, 0, 1)
    machine.pushText(L, token)
    machine.c.lua_setiuservalue(L, -2, 1)
    machine.mark(L, 'hugeNumber')
  }

  /** The JSON of the value at a positive stack index, with keys sorted. Errors call the value `root`. */
  textAt(L: State, index: number, root: string, room: Room): string {
    const machine = this.#machine
    const { c } = machine
    const path: Path = []
    const open = new Set<number>()
    let left = room.bytes

    const fail = (problem: string): never => {
      throw new UserError(`${pathText(root, path)} ${problem}`)
    }
    // Counted as it grows, since a small table that holds another many times over can have a vast text.
    const counted = (text: string) => ((left -= text.length) < 0 ? room.exceed() : text)
    const string = (at: number, problem: string) =>
      machine.textAt(L, at) ??
      fail(`${problem} not valid UTF-8; string.sub counts bytes, and can cut a character`)

    const keyAt = (at: number): string | number => {
      if (c.lua_type(L, at) === TYPE.string) return string(at, 'has a key that is')
      if (c.lua_isinteger(L, at)) return Number(c.lua_tointegerx(L, at, 0))
      return fail('has a key that is neither a string nor an integer')
    }

    const table = (at: number): string => {
      const address = c.lua_topointer(L, at)
      if (open.has(address)) fail('is a table that contains itself')
      if (path.length >= DEEPEST || !c.lua_checkstack(L, SLOTS)) fail(TOO_DEEP)
      open.add(address)
      const items: [number, string][] = []
      const fields: [string, string][] = []
      const top = c.lua_gettop(L)
      for (c.lua_pushnil(L); c.lua_next(L, at); machine.pop(L)) {
        const key = keyAt(top + 1)
        path.push(key)
        if (typeof key === 'number') items.push([key, value(top + 2)])
        else fields.push([key, `${counted(`${JSON.stringify(key)}:`)}${value(top + 2)}`])
        path.pop()
        counted(',')
      }
      open.delete(address)
      counted(items.length + fields.length > 0 ? '[' : '[]')
      const [field] = fields
      if (field && items.length > 0)
        fail(
          `mixes array items with named keys such as ${JSON.stringify(field[0])}; JSON has one or the other`,
        )
      if (field) return `{${joined(fields.sort(([a], [b]) => (a < b ? -1 : 1)))}}`
      if (items.length === 0) return machine.markAt(L, at) === 'array' ? '[]' : '{}'
      items.sort(([a], [b]) => a - b)
      const gap = items.findIndex(([key], place) => key !== place + 1)
      if (gap < 0) return `[${joined(items)}]`
      const key = items[gap]?.[0] ?? 0
      return fail(
        key < 1
          ? `has the index ${key}, but arrays start at 1; for an object, use string keys`
          : `is an array with no item ${gap + 1}; put null in the gap or, for an object, use string keys`,
      )
    }

    const number = (at: number): string => {
      if (c.lua_isinteger(L, at)) return String(c.lua_tointegerx(L, at, 0))
      const float = c.lua_tonumberx(L, at, 0)
      if (!Number.isFinite(float))
        fail(`is ${Number.isNaN(float) ? 'NaN' : 'infinite'}, which JSON cannot hold`)
      return this.#spellings.get(float) ?? floatText(float)
    }

    const marked = (at: number): string => {
      const mark = machine.markAt(L, at)
      if (mark === 'null') return 'null'
      if (mark !== 'hugeNumber') fail('is a promise; add :await() to the call to get its value')
      c.lua_getiuservalue(L, at, 1)
      const digits = machine.readableAt(L, -1)
      machine.pop(L)
      return digits
    }

    const value = (at: number): string => {
      const type = c.lua_type(L, at)
      if (type === TYPE.string) return counted(JSON.stringify(string(at, 'is')))
      if (type === TYPE.number) return counted(number(at))
      if (type === TYPE.table) return table(at)
      if (type === TYPE.boolean) return counted(c.lua_toboolean(L, at) ? 'true' : 'false')
      if (type === TYPE.userdata) return counted(marked(at))
      if (type <= TYPE.nil) return 'null'
      return fail(`is a ${type === TYPE.function ? 'function' : 'coroutine'}, which JSON cannot hold`)
    }

    const text = value(index)
    return Buffer.byteLength(text) > room.bytes ? room.exceed() : text
  }
}

const joined = (members: [unknown, string][]) => members.map((member) => member[1]).join()
