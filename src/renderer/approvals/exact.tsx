import { useMemo } from 'react'
import { prettyPrint } from '../../shared/json-text.ts'
import { LongText } from '../components/gradual.tsx'
import { Masked } from '../components/secrets.tsx'
import { codePointOf, splitAtHidden } from '../components/hidden-characters.ts'

/** Text that a decision rests on: each character that could hide or reorder something is shown by its number. */
export function Exact({ text }: { text: string }) {
  return splitAtHidden(text).map((part, index) =>
    index % 2 ? (
      <mark key={index} className="hidden-character" title="An invisible or direction-changing character">
        {codePointOf(part)}
      </mark>
    ) : (
      <Masked key={index} text={part} />
    ),
  )
}

export function ExactJson({ text, label }: { text: string; label: string }) {
  const pretty = useMemo(() => prettyPrint(text), [text])
  return (
    <pre className="exact-json" role="group" aria-label={label} tabIndex={0}>
      <LongText text={pretty} as={Exact} />
    </pre>
  )
}
