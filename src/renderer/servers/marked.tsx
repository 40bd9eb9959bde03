import { useMemo } from 'react'
import { readableJson } from '../../shared/comparable-json.ts'
import { LongText } from '../components/gradual.tsx'
import { Masked } from '../components/secrets.tsx'
import { nameOfRun, runsOf } from './hidden-runs.ts'

/** A server's words, with what a model reads and a person would not see made visible. */
export function Marked({ text }: { text: string }) {
  return runsOf(text).map(({ kind, text: run }, index) =>
    kind === 'text' ? (
      <Masked key={index} text={run} />
    ) : (
      <mark
        key={index}
        className="hidden-character"
        data-kind={kind}
        title={
          kind === 'tags'
            ? 'Invisible tag characters that spell this text'
            : 'Invisible or direction-changing'
        }
      >
        {kind === 'tags' ? `hidden text: ${run}` : nameOfRun(run)}
      </mark>
    ),
  )
}

export function Prose({ text }: { text: string }) {
  return (
    <p className="as-written">
      <LongText text={text} as={Marked} />
    </p>
  )
}

export function MarkedJson({ text }: { text: string }) {
  const readable = useMemo(() => readableJson(text), [text])
  return (
    <pre className="card catalogue-json">
      <LongText text={readable} as={Marked} />
    </pre>
  )
}
