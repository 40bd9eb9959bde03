import { diffLines, diffWordsWithSpace } from 'diff'
import { Check } from 'lucide-react'
import { useMemo } from 'react'
import { comparableJson } from '../../shared/comparable-json.ts'
import { plural } from '../../shared/format.ts'
import type { PendingChange } from '../../shared/servers.ts'
import { ActionButton } from '../components/action-button.tsx'
import { LongList, LongText } from '../components/gradual.tsx'
import { Json } from '../components/json.ts'
import { ChangeTag } from './columns.tsx'
import { Marked } from './marked.tsx'
import { childrenOf } from './parameters.ts'
import { accept } from './state.ts'

const CONTEXT_LINES = 3
const LIMITS = { timeout: 150 }

interface Part {
  value: string
  added?: boolean
  removed?: boolean
}

/** Texts that take too long to compare are shown whole, one after the other. */
function partsOf(before: string, after: string, isProse: boolean): Part[] {
  const parts = isProse ? diffWordsWithSpace(before, after, LIMITS) : diffLines(before, after, LIMITS)
  return (
    parts ?? [
      { value: before, removed: true },
      { value: after, added: true },
    ]
  )
}

function linesOf({ value, added, removed }: Part): string {
  const lines = value
    .replace(/\n$/, '')
    .split('\n')
    .map((line) => `${added ? '+' : removed ? '−' : ' '} ${line}`)
  const skipped = lines.length - 2 * CONTEXT_LINES
  if (!added && !removed && skipped > 1)
    lines.splice(CONTEXT_LINES, skipped, `  ⋯ ${plural(skipped, 'unchanged line')}`)
  return lines.join('\n')
}

function fieldsOf({ before, after }: PendingChange) {
  const [old, current] = [new Json(before ?? '{}'), new Json(after ?? '{}')]
  const keys = new Set([current, old].flatMap((each) => childrenOf(each).map(({ key }) => String(key))))
  keys.delete('name')
  const fields = [...keys].flatMap((key) => {
    const values = [old.get(key), current.get(key)]
    const isProse = values.every((value) => value === undefined || value.kind === 'string')
    const [a = '', b = ''] = values.map(
      (value) => value && (isProse ? value.string : comparableJson(value.text) + '\n'),
    )
    return a === b ? [] : { key, isProse, parts: partsOf(a, b, isProse) }
  })
  // A parser may read either of two keys with one name, so a definition that has such a pair is compared whole.
  if (new Set(childrenOf(current).map(({ key }) => key)).size === current.size) return fields
  return [
    {
      key: 'definition',
      isProse: false,
      parts: partsOf(comparableJson(old.text), comparableJson(current.text), false),
    },
  ]
}

const SUMMARIES = {
  changed: 'differs from the accepted one',
  added: 'was not among the accepted tools',
  removed: 'is no longer listed',
}

export function ChangeCard({ change }: { change: PendingChange }) {
  const fields = useMemo(() => fieldsOf(change), [change])
  return (
    <section className="card tool-change" aria-label={`Change to ${change.name}`}>
      <header className="line">
        <ChangeTag kind={change.kind} />
        <h3 className="clipped">
          <Marked text={change.name.slice(0, 500)} />
        </h3>
        <span className="soft clipped grow">{SUMMARIES[change.kind]}</span>
        <ActionButton action={{ label: 'Accept', icon: Check, run: () => accept([change]) }} />
      </header>
      {fields.length === 0 && change.kind === 'changed' && (
        <p className="soft">No difference shows. It may be inside a masked secret: reveal those to see it.</p>
      )}
      <LongList count={fields.length} itemAt={(index) => fields[index]}>
        {(field) =>
          field && (
            <div key={field.key} className="change-field">
              <div className="caption">
                <Marked text={field.key} />
              </div>
              <div className={field.isProse ? 'as-written' : 'as-written mono change-lines'}>
                {field.parts.map((part, index) => {
                  const Text = part.added ? 'ins' : part.removed ? 'del' : 'span'
                  return (
                    <Text key={index}>
                      <LongText text={field.isProse ? part.value : linesOf(part)} as={Marked} />
                    </Text>
                  )
                })}
              </div>
            </div>
          )
        }
      </LongList>
    </section>
  )
}
