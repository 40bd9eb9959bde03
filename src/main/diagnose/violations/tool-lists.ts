// What a server's list of tools must be like, across its pages.
import { objectOr, stringOr } from '../../protocol/message.ts'
import { MirroredHeaders } from '../../protocol/mirrored-headers.ts'
import { resultOf } from './conversation.ts'
import type { Family } from './family.ts'
import { keyOf } from './memory.ts'
import { error, MODERN, note, since, warning } from './violation.ts'

const DUPLICATE = warning(
  'tool-name-duplicate',
  since('2025-11-25'),
  'Two tools have one name',
  'Give each tool a name of its own.',
)
const BAD_NAME = warning(
  'tool-name-invalid',
  since('2025-11-25'),
  'A tool name has the wrong length or characters',
  'Use 1 to 128 letters, digits, dots, hyphens and underscores.',
)
const BAD_ANNOTATION = error(
  'header-annotation-invalid',
  MODERN,
  'A tool has an invalid x-mcp-header',
  'Use a header name that is unique in the tool, on a string, integer or boolean reached through "properties" alone.',
)
const REORDERED = note(
  'tool-order-changed',
  MODERN,
  'The same tools were listed in another order',
  'List tools in a fixed order, such as by name.',
)

export const MOST_TOOLS = 10_000

export const toolLists: Family = (talk) => {
  /** The pages so far of the listing that is under way. */
  let listing: { names: Set<string>; cursor: unknown } | undefined
  let lastOrder: string[] = []

  function checkOrder(names: Set<string>): void {
    const order = [...names]
    const isSameSet = order.length === lastOrder.length && lastOrder.every((name) => names.has(name))
    if (isSameSet && order.some((name, index) => name !== lastOrder[index]))
      talk.report(
        REORDERED,
        'server',
        "The server listed the same tools in a different order. That changes the model's prompt, and so spoils its cache.",
      )
    lastOrder = order
  }

  return {
    restart: () => void (listing = undefined),
    response({ side, message, asked }) {
      const result = resultOf(message)
      if (side !== 'server' || asked?.request.method !== 'tools/list' || !Array.isArray(result.tools)) return
      const { cursor } = asked.request.params
      const earlier = cursor !== undefined && listing?.cursor === cursor ? listing.names : undefined
      const names = earlier ?? new Set<string>()
      for (const tool of result.tools) {
        const name = stringOr(objectOr(tool).name)
        if (name === null || talk.isRedacted({ ...message, text: name })) continue
        const about = { subject: name, evidence: [{ label: 'Name', text: JSON.stringify(name) }] }
        if (names.has(keyOf(name)))
          talk.report(
            DUPLICATE,
            side,
            `The server lists "${name}" more than once. Only one of them can be called, and some model APIs refuse the whole list.`,
            about,
          )
        else if (!/^[\w.-]{1,128}$/.test(name))
          talk.report(
            BAD_NAME,
            side,
            `The server lists a tool named "${name}". Clients and model APIs may refuse that name, or the whole list.`,
            about,
          )
        if (names.size < MOST_TOOLS) names.add(keyOf(name))
      }
      const isFromStart = cursor === undefined || earlier !== undefined
      listing =
        isFromStart && result.nextCursor !== undefined ? { names, cursor: result.nextCursor } : undefined
      if (!talk.isModern) return
      if (isFromStart && !listing) checkOrder(names)
      if (!message.text.includes('x-mcp-header')) return
      for (const [index, problem] of new MirroredHeaders().learn(result))
        talk.report(BAD_ANNOTATION, side, `${problem} Clients on HTTP must hide such a tool.`, {
          subject: stringOr(objectOr(result.tools[index]).name) ?? '',
        })
    },
  }
}
