import { objectOf } from '../../../shared/json-fields.ts'
import { textAt } from '../../../shared/json-text.ts'
import { CLIENT_META_KEYS, objectOr, stringOr, type Request, type Response } from '../../protocol/message.ts'

const MOST_PAGES = 100

/** Asks for every page of the tool list, as the client that sent `request` would have. */
export async function listTools(
  request: Request,
  ask: (body: Buffer) => Promise<Response | undefined>,
): Promise<void> {
  const meta = objectOf(
    CLIENT_META_KEYS.map((key) => [key, textAt(request.text, ['params', '_meta', key])] as const),
  )
  let paging = ''
  for (let page = 0; page < MOST_PAGES; page++) {
    const params = `{${paging}"_meta":${meta}}`
    const answer = await ask(Buffer.from(`{"jsonrpc":"2.0","id":0,"method":"tools/list","params":${params}}`))
    const cursor = stringOr(objectOr(answer?.value.result).nextCursor)
    if (cursor === null) return
    paging = `"cursor":${JSON.stringify(cursor)},`
  }
}
