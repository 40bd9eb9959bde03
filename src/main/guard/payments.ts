// The payment exchange: a server answers with priced challenges, and the client repeats its call with a credential.
import { isObject } from '../../shared/json-text.ts'
import { metaOf, objectOr, stringOr, type Message, type Request } from '../protocol/message.ts'

const CHALLENGE_CODE = -32_042
const CREDENTIAL_KEY = 'org.paymentauth/credential'
const MICRODOLLARS_A_CENT = 10_000

export interface Price {
  challenge: string | null
  currency: string
  /** Undefined where it cannot be converted. */
  microdollars: number | undefined
}

function priceOf(challenge: unknown): Price {
  const { id, intent = 'charge', request } = objectOr(challenge)
  const { amount, currency } = objectOr(request)
  const name = stringOr(currency)?.toLowerCase().slice(0, 100) ?? 'unknown'
  // Another intent, such as a subscription, commits to more than its amount says.
  const isKnown =
    intent === 'charge' && name === 'usd' && typeof amount === 'string' && /^\d{1,11}$/.test(amount)
  return {
    challenge: stringOr(id),
    currency: name,
    microdollars: isKnown ? Number(amount) * MICRODOLLARS_A_CENT : undefined,
  }
}

/** The alternatives that an answer offers. The code alone says nothing: 2025-11-25 uses it for elicitation. */
export function challengesIn({ value }: Message): Price[] {
  const { code, data } = objectOr(value.error)
  const { challenges } = objectOr(data)
  return code === CHALLENGE_CODE && Array.isArray(challenges) ? challenges.map(priceOf) : []
}

/** What a request offers to pay. A server looks in two places, so both count. */
export function paymentsIn({ value, params }: Pick<Request, 'value' | 'params'>): Price[] {
  const credentials = [metaOf(params)[CREDENTIAL_KEY], metaOf(value)[CREDENTIAL_KEY]].filter(
    (given) => given !== undefined,
  )
  return credentials.map((credential) => priceOf(isObject(credential) ? credential.challenge : undefined))
}
