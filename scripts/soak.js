// Waits of minutes, which the test suite cannot afford: an upstream that is silent for longer than the five
// minutes after which Node's fetch gives up, before its headers and after them.
import assert from 'node:assert/strict'
import { setTimeout as sleep } from 'node:timers/promises'
import { behave, mockUpstream, sseEvent } from '../e2e/support/mock-upstream.ts'
import { dataIn, startBridge, startReverseProxy, toolCall } from '../e2e/support/remote.ts'
import { Sandbox } from '../e2e/support/sandbox.ts'

const SILENCE_MS = 310_000

async function answerLate(visit) {
  if (visit.tool === 'after') await visit.stream()
  await sleep(SILENCE_MS)
  if (visit.tool === 'after') visit.response.end(sseEvent({ id: visit.message.id, result: {} }))
  else behave(visit)
}

async function throughBridge(bridge, when) {
  assert.ok((await bridge.call(when)).result)
  console.log(`ok: the bridge, silence ${when} the headers`)
}

async function throughReverseProxy({ url }, when) {
  const headers = { accept: 'application/json, text/event-stream' }
  const text = await (await fetch(url, { method: 'POST', headers, body: toolCall(1, when) })).text()
  assert.match(text, /^: keep-alive\n/)
  assert.ok(JSON.parse(dataIn(text)[0]).result)
  console.log(`ok: the reverse proxy, silence ${when} the headers`)
}

const box = new Sandbox()
try {
  console.log(`Waiting ${SILENCE_MS / 1000} s for a silent upstream.`)
  const { url } = await mockUpstream(box, answerLate)
  const [bridge, proxy] = [startBridge(box, url), await startReverseProxy(box, url)]
  await Promise.all(
    ['before', 'after'].flatMap((when) => [throughBridge(bridge, when), throughReverseProxy(proxy, when)]),
  )
} finally {
  await box.close()
}
