import { setTimeout as sleep } from 'node:timers/promises'
import { connectApi } from '../../e2e/support/api.ts'

/** Tries `check` until it neither throws nor gives false or undefined, and gives what it then gave. */
export async function eventually(what, check, patienceMs = 30_000) {
  for (const deadline = performance.now() + patienceMs; ; await sleep(100)) {
    let cause
    try {
      const found = await check()
      if (found !== false && found !== undefined) return found
    } catch (error) {
      cause = error
    }
    if (performance.now() > deadline) throw new Error(`Waited in vain until ${what}.`, { cause })
  }
}

/** `sluice ui`, which hosts the same engine as the desktop app, and its API. */
export async function startApp(box, ...flags) {
  const { peer, url } = await box.ui(...flags)
  const { call } = await connectApi(box, url)
  const waiting = async () => (await call('holds.list')).filter(({ status }) => status === 'pending')
  return {
    peer,
    call,
    waiting,
    calls: async (filter) => (await call('calls.page', { query: { filter }, offset: 0, limit: 1000 })).rows,
    notices: async () => (await call('app.info')).notices.map(({ code }) => code),
    nextHold: () => eventually('a call waits in the app', async () => (await waiting())[0]),
    allow: ({ id }) => call('holds.decide', { id, decision: { verdict: 'allow', scope: 'once' } }),
  }
}

export const count = (number) => Math.round(number).toLocaleString('en-US')
