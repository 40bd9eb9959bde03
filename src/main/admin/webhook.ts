// Tells another system that a call waits.
import { createHmac } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../../shared/errors.ts'
import type { Hold } from '../../shared/holds.ts'
import { connectorFor } from '../proxy/http/agents.ts'
import { networkError, statusText } from '../proxy/http/causes.ts'
import { holdJson } from '../state/shown.ts'
import type { Log } from '../system/log.ts'
import { VERSION } from '../system/version.ts'

const TIMEOUT_MS = 10_000
const RETRY_DELAYS_MS = [500, 2000]

/** Gives the status. A redirect is not followed: the arguments go only where the policy says. */
async function post(url: URL, headers: Record<string, string>, body: Buffer): Promise<number> {
  const { request, options } = await connectorFor(url, undefined, false)
  let timer: NodeJS.Timeout | undefined
  try {
    return await new Promise((resolve, reject) => {
      const outgoing = request(url, { ...options, method: 'POST', headers }, (reply) => {
        resolve(reply.statusCode ?? 0)
        reply.destroy()
      })
      timer = setTimeout(() => {
        reject(new Error(`no answer within ${TIMEOUT_MS / 1000} s`))
        outgoing.destroy()
      }, TIMEOUT_MS)
      outgoing.on('error', reject).end(body)
    })
  } finally {
    clearTimeout(timer)
    if (typeof options.agent === 'object') options.agent.destroy()
  }
}

async function deliver(url: URL, secret: string | undefined, hold: Hold): Promise<void> {
  const body = Buffer.from(
    `{"type":"approval_requested","ts":"${new Date().toISOString()}","approval":${holdJson(hold)}}`,
  )
  const signature = secret && createHmac('sha256', secret).update(body).digest('hex')
  const headers = {
    'content-type': 'application/json',
    'user-agent': `sluice/${VERSION}`,
    ...(signature && { 'x-sluice-signature': `sha256=${signature}` }),
  }
  // The rest of a webhook's address is often its secret.
  const subject = `The webhook at ${url.origin}`
  for (let attempt = 0; ; attempt++) {
    const outcome = await post(url, headers, body).catch((error: unknown) => networkError(subject, error))
    const isStatus = typeof outcome === 'number'
    if (isStatus && outcome >= 200 && outcome < 300) return
    const mayPass = !isStatus || outcome >= 500 || outcome === 408 || outcome === 429
    const delay = RETRY_DELAYS_MS[attempt]
    if (!mayPass || delay === undefined)
      throw isStatus ? new Error(`${subject} answered ${statusText(outcome)}.`) : outcome
    await sleep(delay)
  }
}

/** Never rejects: the call waits all the same, and can be decided elsewhere. */
export async function sendWebhook(
  { url, secretEnv }: { url: string; secretEnv: string | undefined },
  hold: Hold,
  log: Log,
): Promise<void> {
  try {
    const secret = secretEnv === undefined ? undefined : process.env[secretEnv]
    if (secretEnv !== undefined && !secret)
      throw new Error(`The variable ${secretEnv}, which holds the webhook's secret, is not set.`)
    if (!/^https?:/i.test(url) || !URL.canParse(url))
      throw new Error('The webhook has no http:// or https:// URL.')
    await deliver(new URL(url), secret, hold)
  } catch (error) {
    log.warn(`approval ${hold.id} was not announced. ${messageOf(error)}`)
  }
}
