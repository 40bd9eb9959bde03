import { isObject, type JsonObject } from './json-text.ts'

/** What keeps a response that a person or a hook wrote from being one, if anything. */
export function responseFlaw({ method, result, error }: JsonObject): string | undefined {
  if (method !== undefined) return 'a response has no "method"'
  if ((result === undefined) === (error === undefined)) return 'a response has either "result" or "error"'
  if (error === undefined) return isObject(result) ? undefined : '"result" must be an object'
  return isObject(error) && Number.isInteger(error.code) && typeof error.message === 'string'
    ? undefined
    : '"error" needs an integer "code" and a "message"'
}
