// Clients of the server that writes down what it runs, over either transport.
import assert from 'node:assert/strict'
import { existsSync, readFileSync } from 'node:fs'
import { guardedServer } from '../../e2e/support/guarded.ts'
import { dataIn, MODERN_META, send, toolCall } from '../../e2e/support/remote.ts'

/** What a client is told when the state store cannot be used. The cause goes to stderr. */
export const NO_STATE = /Internal policy error/

let lastTag = 0

/** How often the servers have written this text down. Another may be in the middle of a line. */
export function timesRun(box, text) {
  const file = guardedServer(box).at(-1)
  return existsSync(file) ? readFileSync(file, 'latin1').split(text).length - 1 : 0
}

/** `call` gives the answer, the tag that its arguments carry, and how often the server ran it. */
function client(box, name, peer, request) {
  async function call(tool, input = {}) {
    const tag = `tag${++lastTag}x`
    const answer = await request(tool, { ...input, tag })
    const text = answer.error?.message ?? answer.result.content[0].text
    return { tag, text, runs: timesRun(box, tag) }
  }
  async function passes(tool, input) {
    const outcome = await call(tool, input)
    assert.match(outcome.text, /^run \d+$/, `${name} answered ${tool} with: ${outcome.text}`)
    assert.equal(outcome.runs, 1)
    return outcome.tag
  }
  async function refuses(tool, reason) {
    const outcome = await call(tool)
    assert.equal(outcome.runs, 0, `${name} let ${tool} run.`)
    assert.match(outcome.text, reason)
  }
  return { name, peer, call, passes, refuses }
}

export async function wrapper(box, name, ...flags) {
  const peer = box.start(['--name', name, ...flags, '--', ...guardedServer(box)])
  await peer.initialize()
  return client(box, name, peer, (tool, input) => peer.call(tool, input))
}

export function httpClient(box, name, url, peer) {
  let lastId = 0
  return client(box, name, peer, async (tool, input) => {
    const headers = { 'mcp-protocol-version': '2026-07-28', 'mcp-method': 'tools/call', 'mcp-name': tool }
    const { text } = await send(
      url,
      toolCall(++lastId, tool, { arguments: input, _meta: MODERN_META }),
      headers,
    )
    return JSON.parse(dataIn(text).at(-1) ?? text)
  })
}

export async function listener(box, name, ...flags) {
  const peer = box.start(['--name', name, '--transport', 'http', ...flags, '--', ...guardedServer(box)])
  const url = await peer.until(() => /listening on (\S+)\n/.exec(peer.stderr)?.[1])
  return httpClient(box, name, url, peer)
}

export const routeTo = (box, name) => ({ name, server: { kind: 'command', command: guardedServer(box) } })
