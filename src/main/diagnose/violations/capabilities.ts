// Each side may use only the features that were declared.
import { isObject, type JsonObject } from '../../../shared/json-text.ts'
import { otherSide, type Side } from '../../../shared/model.ts'
import { objectOr, type Notification, type Request } from '../../protocol/message.ts'
import { resultOf, type Turn } from './conversation.ts'
import type { Family } from './family.ts'
import { ALL, error, since, warning } from './violation.ts'

const TITLE = 'A capability was used but not declared'
const FIX = 'Declare the capability, or check for it before using the feature.'
const UNDECLARED = error('capability-undeclared', since('2025-06-18'), TITLE, FIX)
const UNDECLARED_EARLY = warning('capability-assumed', ['2024-11-05', '2025-03-26'], TITLE, FIX)
const PROBED = warning(
  'capability-probed',
  ALL,
  'The client listed something that the server does not offer',
  "Read the server's capabilities before asking for a list.",
)

/** A request needs a capability of its receiver's, and a notification one of its sender's. */
const NEEDS: Record<Side, Map<string, string>> = {
  client: new Map([
    ['tools/list', 'tools'],
    ['tools/call', 'tools'],
    ['prompts/list', 'prompts'],
    ['prompts/get', 'prompts'],
    ['resources/list', 'resources'],
    ['resources/templates/list', 'resources'],
    ['resources/read', 'resources'],
    ['resources/subscribe', 'resources.subscribe'],
    ['resources/unsubscribe', 'resources.subscribe'],
    ['logging/setLevel', 'logging'],
    ['completion/complete', 'completions'],
    ['notifications/roots/list_changed', 'roots.listChanged'],
  ]),
  server: new Map([
    ['sampling/createMessage', 'sampling'],
    ['elicitation/create', 'elicitation'],
    ['roots/list', 'roots'],
    ['notifications/message', 'logging'],
    ['notifications/tools/list_changed', 'tools.listChanged'],
    ['notifications/prompts/list_changed', 'prompts.listChanged'],
    ['notifications/resources/list_changed', 'resources.listChanged'],
    ['notifications/resources/updated', 'resources.subscribe'],
  ]),
}
const TASK_METHODS = new Set(['tasks/list', 'tasks/cancel'])

function declares(capabilities: JsonObject, path: string): boolean {
  if (!path.includes('.')) return Boolean(capabilities[path])
  return Boolean(path.split('.').reduce<unknown>((holder, key) => objectOr(holder)[key], capabilities))
}

/** The capability that a message from `side` needs and `declared` lacks. */
export function lacking(
  declared: JsonObject,
  side: Side,
  method: string,
  params: JsonObject,
  revision: string | null,
): string | undefined {
  const need = NEEDS[side].get(method)
  // Completion is older than its capability.
  if (need === 'completions' && (revision ?? '') < '2025-03-26') return undefined
  if (need && !declares(declared, need)) return need
  if (revision === null || revision < '2025-11-25') return undefined
  const finer: string[] = []
  if (need === 'sampling' && (params.tools || params.toolChoice)) finer.push('sampling.tools')
  // An empty elicitation capability means forms.
  if (need === 'elicitation' && params.mode === 'url') finer.push('elicitation.url')
  else if (need === 'elicitation' && declares(declared, 'elicitation.url')) finer.push('elicitation.form')
  if (revision === '2025-11-25' && need && isObject(params.task))
    finer.push(`tasks.requests.${method.replace('/', '.')}`)
  if (revision === '2025-11-25' && TASK_METHODS.has(method)) finer.push(method.replace('/', '.'))
  return finer.find((path) => !declares(declared, path))
}

export const capabilities: Family = (talk) => {
  let discovered: unknown

  function declaredBy(owner: Side): unknown {
    if (talk.isModern) return owner === 'server' ? discovered : undefined
    const { handshake } = talk
    if (!handshake?.result || talk.hasGap) return undefined
    if (owner === 'server') return handshake.result.capabilities
    return talk.isShared ? undefined : handshake.request.params.capabilities
  }

  function check({ side, message: { kind, method, params } }: Turn<Request | Notification>): void {
    const owner = kind === 'request' ? otherSide(side) : side
    const declared = declaredBy(owner)
    const need = isObject(declared) && lacking(declared, side, method, params, talk.revision)
    if (!need) return
    const isProbe = side === 'client' && method.endsWith('/list')
    const violation = isProbe ? PROBED : (talk.revision ?? '') < '2025-06-18' ? UNDECLARED_EARLY : UNDECLARED
    const fact = owner === side ? 'without declaring' : `although the ${owner} did not declare`
    talk.report(
      violation,
      side,
      `The ${side} sent ${method} ${fact} the capability "${need}". The ${otherSide(side)} may refuse or ignore it.`,
      { subject: need },
    )
  }

  return {
    restart: () => void (discovered = undefined),
    request: check,
    notification: check,
    response({ asked, message, side }) {
      if (side === 'server' && asked?.request.method === 'server/discover')
        discovered = resultOf(message).capabilities
    },
  }
}
