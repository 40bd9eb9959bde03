// Lua's C API, from wasmoon's WebAssembly. Its engine and proxies stay unused: they round integers, cut strings at a
// NUL and lead into JavaScript.
import { isUtf8 } from 'node:buffer'
import { createRequire } from 'node:module'
import type * as Wasmoon from 'wasmoon'

/** The address of a `lua_State`. */
export type State = number

type Plain = (...values: number[]) => number
type PlainName =
  | 'malloc'
  | 'realloc'
  | 'free'
  | 'luaL_loadbufferx'
  | `luaopen_${'base' | 'coroutine' | 'math' | 'string' | 'table' | 'utf8'}`
  | `lua_${'newstate' | 'close' | 'callk' | 'pcallk' | 'error' | 'sethook' | 'getstack' | 'getinfo' | 'checkstack'}`
  | `lua_${'gettop' | 'settop' | 'rotate' | 'type' | 'isinteger' | 'next' | 'rawset' | 'setglobal'}`
  | `lua_${'createtable' | 'newuserdatauv' | 'getiuservalue' | 'setiuservalue' | 'getmetatable' | 'setmetatable'}`
  | `lua_push${'nil' | 'boolean' | 'number' | 'lstring' | 'value' | 'cclosure'}`
  | `lua_to${'boolean' | 'numberx' | 'lstring' | 'pointer' | 'cfunction'}`

export type CApi = Record<PlainName, Plain> & {
  memory: { buffer: ArrayBuffer }
  __indirect_function_table: { get(address: number): Plain }
  lua_pushinteger(L: State, value: bigint): void
  lua_tointegerx(L: State, index: number, isNumber: 0): bigint
  lua_rawgeti(L: State, index: number, key: bigint): number
  lua_rawseti(L: State, index: number, key: bigint): void
}

/** Gives a function's address, for C to call. The signature is Emscripten's, such as `vii`. */
type AddFunction = (callback: (...values: number[]) => number | void, signature: string) => number

declare const WebAssembly: { instantiate: (...values: unknown[]) => Promise<{ instance: { exports: CApi } }> }

export const TYPE = { nil: 0, boolean: 1, number: 3, string: 4, table: 5, function: 6, userdata: 7 }
export const REGISTRY = -1_001_000

/** Values that the prelude makes and the registry holds. All but `null` are metatables. */
const MARKS = ['null', 'array', 'toolResult', 'hugeNumber', 'promise'] as const
export type Mark = (typeof MARKS)[number]
const slotOf = (mark: Mark) => BigInt(100 + MARKS.indexOf(mark))

const SCRATCH_BYTES = 65_536
const LONE_SURROGATE = /(\p{Cs})/u
const SURROGATE_BYTES = /(\xed[\xa0-\xbf][\x80-\xbf])/

/** UTF-8, in which half a surrogate pair is written as any other code point is. */
function bytesOf(text: string): Buffer {
  if (!LONE_SURROGATE.test(text)) return Buffer.from(text)
  return Buffer.concat(
    text.split(LONE_SURROGATE).map((part, index) => {
      const code = part.charCodeAt(0)
      return index % 2 ? Buffer.of(0xed, 0x80 | ((code >> 6) & 63), 0x80 | (code & 63)) : Buffer.from(part)
    }),
  )
}

function textOf(bytes: Buffer): string | undefined {
  if (isUtf8(bytes)) return bytes.toString()
  let text = ''
  for (const [index, part] of bytes.toString('latin1').split(SURROGATE_BYTES).entries()) {
    const piece = Buffer.from(part, 'latin1')
    if (index % 2)
      text += String.fromCharCode(0xd000 | ((part.charCodeAt(1) & 63) << 6) | (part.charCodeAt(2) & 63))
    else if (isUtf8(piece)) text += piece.toString()
    else return undefined
  }
  return text
}

export class Machine {
  readonly c: CApi
  readonly addFunction: AddFunction
  readonly #scratch: number
  readonly #marks = new Map<number, Mark>()
  #heap: Buffer = Buffer.alloc(0)

  /** wasmoon keeps the instance to itself, behind checks that cost more than the calls. It is caught as it is made. */
  static async load(): Promise<Machine> {
    const { LuaWasm } = createRequire(import.meta.url)('wasmoon') as typeof Wasmoon
    const { instantiate } = WebAssembly
    let made: ReturnType<typeof instantiate> | undefined
    WebAssembly.instantiate = (...values) => (made = instantiate(...values))
    const { module } = await LuaWasm.initialize().finally(() => (WebAssembly.instantiate = instantiate))
    if (!made) throw new Error('wasmoon made no WebAssembly instance')
    return new Machine((await made).instance.exports, module.addFunction)
  }

  private constructor(c: CApi, addFunction: AddFunction) {
    this.c = c
    this.addFunction = addFunction
    this.#scratch = c.malloc(SCRATCH_BYTES)
  }

  /** Stale after anything that allocates: memory that grows leaves its views empty. */
  get heap(): Buffer {
    if (this.#heap.length === 0) this.#heap = Buffer.from(this.c.memory.buffer)
    return this.#heap
  }

  /** A copy that is never freed, and ends with a NUL. */
  constant(value: string | Buffer): number {
    const bytes = Buffer.concat([Buffer.from(value), Buffer.of(0)])
    const address = this.c.malloc(bytes.length)
    this.heap.set(bytes, address)
    return address
  }

  withBytes<Result>(text: string, read: (address: number, length: number) => Result): Result {
    const bytes = bytesOf(text)
    const address = this.c.malloc(bytes.length + 1)
    if (!address) throw new Error('out of memory')
    this.heap.set(bytes, address)
    const result = read(address, bytes.length)
    this.c.free(address)
    return result
  }

  pushText(L: State, text: string): void {
    const { c, heap } = this
    let ascii = 0
    if (text.length <= 256)
      for (let code; (code = text.charCodeAt(ascii)) < 128; ascii++) heap[this.#scratch + ascii] = code
    if (ascii === text.length) c.lua_pushlstring(L, this.#scratch, ascii)
    else if (text.length * 3 <= SCRATCH_BYTES && !LONE_SURROGATE.test(text))
      c.lua_pushlstring(L, this.#scratch, heap.write(text, this.#scratch, SCRATCH_BYTES))
    else this.withBytes(text, (address, length) => c.lua_pushlstring(L, address, length))
  }

  bytesAt(L: State, index: number): Buffer {
    const address = this.c.lua_tolstring(L, index, this.#scratch)
    return this.heap.subarray(address, address + this.heap.readUInt32LE(this.#scratch))
  }

  /** Undefined if the string is not UTF-8. */
  textAt(L: State, index: number): string | undefined {
    const address = this.c.lua_tolstring(L, index, this.#scratch)
    const text = this.heap.toString('utf8', address, address + this.heap.readUInt32LE(this.#scratch))
    return text.includes('\ufffd') ? textOf(this.bytesAt(L, index)) : text
  }

  /** With U+FFFD for what is not UTF-8. */
  readableAt(L: State, index: number): string {
    return this.textAt(L, index) ?? this.bytesAt(L, index).toString()
  }

  /** Runs a C function in the current frame, so that its errors keep the name by which it was called. */
  runInPlace(L: State, index: number): number {
    return this.c['__indirect_function_table'].get(this.c.lua_tocfunction(L, index))(L)
  }

  pop(L: State): void {
    this.c.lua_settop(L, -2)
  }

  /** Takes the marks off the stack, where they lie in the order of `MARKS`. */
  keepMarks(L: State): void {
    this.#marks.clear()
    for (const mark of MARKS.toReversed()) {
      this.#marks.set(this.c.lua_topointer(L, -1), mark)
      this.c.lua_rawseti(L, REGISTRY, slotOf(mark))
    }
  }

  pushMark(L: State, mark: Mark): void {
    this.c.lua_rawgeti(L, REGISTRY, slotOf(mark))
  }

  /** Marks the value on top of the stack. */
  mark(L: State, mark: Mark): void {
    this.pushMark(L, mark)
    this.c.lua_setmetatable(L, -2)
  }

  markAt(L: State, index: number): Mark | undefined {
    if (this.#marks.get(this.c.lua_topointer(L, index)) === 'null') return 'null'
    if (!this.c.lua_getmetatable(L, index)) return undefined
    const mark = this.#marks.get(this.c.lua_topointer(L, -1))
    this.pop(L)
    return mark
  }
}
