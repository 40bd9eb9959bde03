import { X } from 'lucide-react'
import { useMemo, useState } from 'react'
import type { ListKind } from '../../shared/catalogue.ts'
import { ActionButton } from '../components/action-button.tsx'
import { CopyButton } from '../components/copy-button.tsx'
import { LongText } from '../components/gradual.tsx'
import { IconButton } from '../components/icon-button.tsx'
import type { Json } from '../components/json.ts'
import { Segmented } from '../components/segmented.tsx'
import { composeCall } from '../replay/actions.ts'
import { callsOfTool } from './actions.ts'
import { ChangeCard } from './change-card.tsx'
import { Flags } from './columns.tsx'
import type { Entry } from './entries.ts'
import { Marked, MarkedJson, Prose } from './marked.tsx'
import { argumentsOf, childrenOf, parametersOf } from './parameters.ts'
import { useServers } from './state.ts'
import { ToolFigures } from './tool-figures.tsx'

const VIEWS = [
  { value: 'readable', label: 'Readable' },
  { value: 'json', label: 'JSON' },
] as const

/** What each hint says when it is true, and when it is false. */
const HINTS = new Map<unknown, [string, string]>([
  ['readOnlyHint', ['read-only', 'makes changes']],
  ['destructiveHint', ['destructive', 'not destructive']],
  ['idempotentHint', ['idempotent', 'not idempotent']],
  ['openWorldHint', ['open world', 'closed world']],
])

function labelsOf(definition: Json): string[] {
  const annotations = childrenOf(definition.get('annotations'))
    .slice(0, 30)
    .map(
      ({ key, text, display }) => HINTS.get(key)?.[['true', 'false'].indexOf(text)] ?? `${key}: ${display}`,
    )
  const tasks = definition.get('execution')?.get('taskSupport')?.string
  const type = definition.get('mimeType')?.string
  return [
    ...annotations,
    ...(tasks && tasks !== 'forbidden' ? [`task ${tasks}`] : []),
    ...(type ? [type] : []),
  ]
}

function Parameters({ title, schema }: { title: string; schema: Json }) {
  const rows = useMemo(() => (schema.kind === 'array' ? argumentsOf(schema) : parametersOf(schema)), [schema])
  if (rows.length === 0) return <p className="faint">No named {title.toLowerCase()}s.</p>
  return (
    <table className="parameters" aria-label={`${title}s`}>
      <thead className="caption">
        <tr>
          <th>{title}</th>
          <th>Type</th>
          <th>Description</th>
        </tr>
      </thead>
      <tbody>
        {rows.map(({ path, type, isRequired, description, limits }, index) => (
          <tr key={index}>
            <td>
              <span className="mono">
                <Marked text={path.slice(0, 500)} />
              </span>
              {isRequired && <span className="small faint required"> required</span>}
            </td>
            <td className="mono soft">
              <Marked text={type.slice(0, 500)} />
            </td>
            <td>
              <Prose text={description} />
              <div className="small faint">
                <LongText text={limits.join(' · ')} first={500} as={Marked} />
              </div>
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  )
}

function Readable({ definition, description }: { definition: Json; description: string }) {
  const [title, input, output] = [
    definition.get('title')?.string,
    definition.get('inputSchema') ?? definition.get('arguments'),
    definition.get('outputSchema'),
  ]
  return (
    <>
      <div className="entry-labels">
        {title && (
          <strong>
            <Marked text={title.slice(0, 500)} />
          </strong>
        )}
        {labelsOf(definition).map((label, index) => (
          <span key={index} className="tag clipped">
            <Marked text={label.slice(0, 200)} />
          </span>
        ))}
      </div>
      {description ? <Prose text={description} /> : <p className="faint">No description.</p>}
      {input && <Parameters title="Parameter" schema={input} />}
      {output && <Parameters title="Result field" schema={output} />}
    </>
  )
}

interface Props {
  server: string
  entry: Entry
  list: ListKind
  /** Whether all of the server's calls have been counted. */
  isCounted: boolean
}

export function EntryPane({ server, entry, list, isCounted }: Props) {
  const [view, setView] = useState<(typeof VIEWS)[number]['value']>('readable')
  const { name, definition, description, changes, usage, hidesText } = entry
  return (
    <section className="stack entry-pane" aria-label="Definition">
      <div className="bar">
        <h2 className="clipped">
          <Marked text={name.slice(0, 500)} />
        </h2>
        <Flags entry={entry} />
        <span className="grow" />
        {definition && <ActionButton look="quiet" action={composeCall(server, list, name, definition)} />}
        {usage && <ActionButton look="quiet" action={callsOfTool(server, name)} />}
        {definition && <Segmented label="View" options={VIEWS} value={view} onChange={setView} />}
        {definition && <CopyButton label="Copy the definition" text={definition.text} />}
        <IconButton action={{ label: 'Close', icon: X, run: () => useServers.setState({ item: null }) }} />
      </div>
      <div key={name} className="scroller padded entry-body" role="group" aria-label="Details" tabIndex={0}>
        <div className="spaced">
          {changes.map((change) => (
            <ChangeCard key={change.stamp} change={change} />
          ))}
          {!definition && <p className="soft">It was called, but is not in the server's last listing.</p>}
          {definition && view === 'json' && <MarkedJson text={definition.text} />}
          {definition && view === 'readable' && (
            <Readable definition={definition} description={description} />
          )}
          {hidesText && view === 'readable' && (
            <p className="small faint">
              A model reads the characters marked in red. The JSON view marks those in every field.
            </p>
          )}
        </div>
        {list === 'tools' && <ToolFigures server={server} entry={entry} isCounted={isCounted} />}
      </div>
    </section>
  )
}
