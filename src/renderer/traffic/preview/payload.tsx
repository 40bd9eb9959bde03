import { Fragment, useMemo, type ReactNode } from 'react'
import { LongList } from '../../components/gradual.tsx'
import type { Json } from '../../components/json.ts'
import { Catalogue } from './catalogue.tsx'
import { Content, JsonBlock, Messages, Resource, TextBlock } from './content.tsx'

const each = (list: Json, render: (item: Json) => ReactNode) => (
  <LongList count={list.size} itemAt={list.at}>
    {(item, index) => <Fragment key={index}>{render(item)}</Fragment>}
  </LongList>
)

/** The members of params and results that have a view of their own, in the order shown. */
const VIEWS: Record<string, (value: Json) => ReactNode> = {
  arguments: (value) => <JsonBlock kind="Arguments" value={value} />,
  systemPrompt: (value) => <TextBlock kind="System prompt" value={value} />,
  messages: (value) => <Messages value={value} />,
  // In an answer to an elicitation, `content` is the filled-in form.
  content: (value) =>
    value.kind === 'array' || value.get('type') ? (
      <Content value={value} />
    ) : (
      <JsonBlock kind="Content" value={value} />
    ),
  contents: (value) => each(value, (item) => <Resource value={item} />),
  structuredContent: (value) => <JsonBlock kind="Structured content" value={value} />,
  tools: (value) => <Catalogue noun="tool" value={value} />,
  prompts: (value) => <Catalogue noun="prompt" value={value} />,
  resources: (value) => <Catalogue noun="resource" value={value} />,
  resourceTemplates: (value) => <Catalogue noun="resource template" value={value} />,
  inputRequests: (value) =>
    each(value, (request) => (
      <JsonBlock
        kind={`${request.key}: ${request.get('method')?.display ?? 'input'}`}
        value={request.get('params') ?? request}
      />
    )),
  inputResponses: (value) => <JsonBlock kind="Input given" value={value} />,
  instructions: (value) => <TextBlock kind="Instructions" value={value} />,
}

/** The protocol's own bookkeeping, which Request and Response show. */
const ENVELOPE = ['_meta', 'resultType', 'isError', 'requestState', 'ttlMs', 'cacheScope']

interface Props {
  value: Json | undefined
  /** What to call the members that have no view of their own. */
  kind: string
  omit?: readonly string[]
  whenEmpty: string
}

const NOTHING: string[] = []

/** A request's params or a response's result. */
export function Payload({ value, kind, omit = NOTHING, whenEmpty }: Props) {
  const rest = useMemo(() => value?.without([...Object.keys(VIEWS), ...ENVELOPE, ...omit]), [value, omit])
  const known = Object.entries(VIEWS).flatMap(([key, view]) => {
    const member = omit.includes(key) ? undefined : value?.get(key)
    return member && member.text !== '{}' ? <Fragment key={key}>{view(member)}</Fragment> : []
  })
  const hasRest = rest !== undefined && rest.text !== '{}'
  if (known.length === 0 && !hasRest) return <p className="soft">{whenEmpty}</p>
  return (
    <>
      {known}
      {hasRest && <JsonBlock kind={known.length > 0 ? 'Other fields' : kind} value={rest} />}
    </>
  )
}
