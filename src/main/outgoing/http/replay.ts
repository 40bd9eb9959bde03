// Answers a call from a mock. A gRPC dialogue is answered as it goes, since its client waits for each turn.
import { formatBytes } from '../../../shared/format.ts'
import { nameOf } from '../../../shared/outgoing/labels.ts'
import { bufferFrom, bytesFrom, MOST_KEPT_BYTES } from '../bytes.ts'
import { keyOf } from '../dialects.ts'
import type { Mocks } from '../tap.ts'
import { refuse, type Call, type HttpExchange, type Run } from './call.ts'
import { Keeper } from './content.ts'
import { urlKey } from './dialect.ts'
import { forward, GAVE_UP } from './forward.ts'
import { play, playMessages } from './playback.ts'
import { messageWithoutSecrets } from './protobuf.ts'
import { urlWithoutSecrets } from './secrets.ts'

/** How long a gRPC request that no entry begins like may go on, so that its miss shows all of it. */
const REST_OF_MISS_MS = 250

interface Script {
  entry: HttpExchange
  /** Those of the request, without their secrets. */
  messages: Buffer[]
  /** The call that is following it, or has had it. */
  claimedBy?: object
}

interface Index {
  /** The keys of the entries that were too large to keep. */
  cut: Set<string>
  /** The HTTP entries whose service answered before the request had ended. */
  unended: HttpExchange[]
  /** The gRPC entries, by their URL. */
  scripts: Map<string, Script[]>
}

const indexes = new WeakMap<Mocks, Index>()

function indexOf(mocks: Mocks): Index {
  let index = indexes.get(mocks)
  if (index) return index
  indexes.set(mocks, (index = { cut: new Set(), unended: [], scripts: new Map() }))
  for (const entry of [...mocks.entries('http', ''), ...mocks.entries('grpc', '')]) {
    const { url, messages = [], cutFromBytes } = entry.request
    if (cutFromBytes ?? entry.response?.cutFromBytes) index.cut.add(keyOf(entry))
    else if (entry.protocol === 'http' && entry.request.leftOpen && entry.response) index.unended.push(entry)
    if (entry.protocol !== 'grpc') continue
    const key = urlKey(urlWithoutSecrets(url))
    const scripts = index.scripts.get(key) ?? []
    scripts.push({ entry, messages: messages.map((message) => messageWithoutSecrets(bufferFrom(message))) })
    index.scripts.set(key, scripts)
  }
  return index
}

function beginsAs(call: HttpExchange, { request: start }: HttpExchange): boolean {
  const body = bufferFrom(call.request.body ?? '').subarray(0, bufferFrom(start.body ?? '').length)
  return (
    keyOf({ ...call, request: { ...call.request, body: bytesFrom(body), cutFromBytes: undefined } }) ===
    keyOf({ ...call, request: start })
  )
}

/** Follows a gRPC request through the entries that begin as it does. */
class Dialogue {
  played = 0
  /** The one that has been answering. */
  script: Script | undefined
  readonly #call: Call
  #scripts: Script[]
  #heard = 0

  constructor(call: Call, scripts: Script[]) {
    this.#call = call
    this.#scripts = scripts
  }

  /** Sends what is due. `over` means that the service ended the call here. */
  hear(messages: Buffer[]): 'on' | 'over' | 'lost' {
    for (const message of messages.slice(this.#heard)) {
      const [clean, at] = [messageWithoutSecrets(message), this.#heard++]
      this.#scripts = this.#scripts.filter((script) => script.messages[at]?.equals(clean))
    }
    const scripts = this.#scripts
    const script =
      scripts.find((each) => each === this.script) ??
      scripts.find((each) => !each.claimedBy) ??
      scripts.at(-1)
    if (!script) return 'lost'
    const { request, response } = script.entry
    const due = response?.turns?.findLastIndex((turn) => turn <= this.#heard) ?? -1
    if (response && due >= this.played) {
      if (this.script?.claimedBy === this) this.script.claimedBy = undefined
      this.script = script
      script.claimedBy ??= this
      playMessages(this.#call, response, this.played, due + 1)
      this.played = due + 1
    }
    const isLast = scripts.every((each) => each.messages.length === this.#heard)
    const hasAnswered = response !== undefined && !response.leftOpen
    return request.leftOpen && script.messages.length === this.#heard && (isLast || hasAnswered)
      ? 'over'
      : 'on'
  }
}

/** Gives what has been read, once that is enough to look the call up. */
function listen({ request }: Call, kept: Keeper, dialogue: Dialogue | undefined): Promise<Buffer[]> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = []
    let timer: NodeJS.Timeout | undefined
    const stop = () => {
      clearTimeout(timer)
      request.off('data', add).off('end', stop).pause()
      resolve(chunks)
    }
    const follow = () => {
      try {
        const state = kept.isCut ? 'over' : dialogue?.hear(kept.messages)
        if (state === 'over') stop()
        else if (state === 'lost') timer ??= setTimeout(stop, REST_OF_MISS_MS)
      } catch (error) {
        reject(error)
      }
    }
    const add = (chunk: Buffer) => {
      chunks.push(chunk)
      kept.add(chunk)
      follow()
    }
    request.on('data', add).once('end', stop)
    follow()
  })
}

export async function replay(run: Run, mocks: Mocks, call: Call): Promise<void> {
  const { exchange } = call
  const { cut, unended, scripts } = indexOf(mocks)
  const alike = exchange.protocol === 'grpc' ? (scripts.get(urlKey(exchange.request.url)) ?? []) : undefined
  const dialogue = alike && new Dialogue(call, alike)
  const kept = new Keeper(call.headers, exchange.protocol === 'grpc')
  const chunks = await listen(call, kept, dialogue)
  const asked = { ...exchange, request: { ...exchange.request, ...kept.content() } }
  const isCut = cut.size > 0 && cut.has(keyOf(asked))
  const begun = () => {
    const start = unended.find((each) => beginsAs(asked, each))
    return start && mocks.take(start)
  }
  const entry = isCut ? undefined : (mocks.take(asked) ?? begun())
  const isGone = 'stream' in call.request && call.request.aborted
  if (entry) {
    const script = alike?.find((each) => each.entry === entry)
    if (script) script.claimedBy ??= call
    if (entry.failure === GAVE_UP)
      run.tap.warn(`${nameOf(asked)} gets no response, since it had none when it was recorded.`)
    // Equal dialogues at once may end in another order than they began.
    const followed = dialogue?.script?.entry
    const answer = followed && keyOf(followed) === keyOf(entry) ? followed : entry
    return isGone ? undefined : play(call, answer, dialogue?.played ?? 0)
  }
  let words = mocks.miss(asked)
  if (isCut) {
    const why = `${nameOf(asked)} cannot be replayed: it was over ${formatBytes(MOST_KEPT_BYTES)}, so only its start was kept.`
    run.tap.warn(why)
    words = `Sluice: ${why}`
  }
  if (isGone) return
  if (mocks.fallsBack && !call.response.headersSent)
    return forward(run, call, chunks, (why) => mocks.strand(asked, why))
  if (mocks.fallsBack)
    mocks.strand(asked, 'It could not go to the real service, since the mock had begun to answer it.')
  refuse(call, words)
}
