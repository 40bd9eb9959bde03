// An upstream that is silent for longer than the five minutes after which Node's fetch gives up, before its
// headers and after them.
import assert from 'node:assert/strict'
import { setTimeout as sleep } from 'node:timers/promises'
import { behave, mockUpstream, sseEvent } from '../e2e/support/mock-upstream.ts'
import { dataIn, startBridge, startReverseProxy, toolCall } from '../e2e/support/remote.ts'

const SILENCE_MS = 310_000
/** Long enough for the reverse proxy's first keep-alive. */
const SHORTEST_MS = 20_000

async function throughReverseProxy({ url }, when) {
  const headers = { accept: 'application/json, text/event-stream' }
  const text = await (await fetch(url, { method: 'POST', headers, body: toolCall(1, when) })).text()
  assert.match(text, /^: keep-alive\n/)
  return JSON.parse(dataIn(text)[0])
}

export async function run(box, { scale }) {
  const silenceMs = Math.max(SHORTEST_MS, SILENCE_MS * scale)
  const { url } = await mockUpstream(box, async (visit) => {
    if (visit.tool === 'after') await visit.stream()
    await sleep(silenceMs)
    if (visit.tool === 'after') visit.response.end(sseEvent({ id: visit.message.id, result: {} }))
    else behave(visit)
  })
  const [bridge, proxy] = [startBridge(box, url), await startReverseProxy(box, url)]
  const answers = await Promise.all(
    ['before', 'after'].flatMap((when) => [bridge.call(when), throughReverseProxy(proxy, when)]),
  )
  for (const answer of answers) assert.ok(answer.result, JSON.stringify(answer))
  return [`${answers.length} calls answered after ${Math.round(silenceMs / 1000)} s of silence`]
}
