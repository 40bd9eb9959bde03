import { Eye, EyeOff } from 'lucide-react'
import { createContext, Fragment, use } from 'react'
import { plural } from '../../shared/format.ts'
import { MASK } from '../../shared/secrets.ts'

/** Fetches the text below again with its secrets. Null where there is nothing to reveal. */
export const RevealContext = createContext<(() => void) | null>(null)

export const countSecrets = (frames: readonly { secrets: number }[]): number =>
  frames.reduce((sum, frame) => sum + frame.secrets, 0)

/** Text in which each mask can be clicked. */
export function Masked({ text }: { text: string }) {
  const reveal = use(RevealContext)
  if (!reveal || !text.includes(MASK)) return text
  return text.split(MASK).map((part, index) => (
    <Fragment key={index}>
      {index > 0 && (
        <button
          type="button"
          className="mask"
          aria-label="Masked secret"
          title="Click to reveal"
          onClick={reveal}
        >
          {MASK}
        </button>
      )}
      {part}
    </Fragment>
  ))
}

export function RevealButton({
  count,
  revealed,
  onToggle,
  id,
}: {
  count: number
  revealed: boolean
  onToggle: () => void
  id?: string
}) {
  if (count === 0) return null
  return (
    <button id={id} type="button" className="button quiet" onClick={onToggle}>
      {revealed ? <EyeOff /> : <Eye />}
      {revealed ? 'Mask' : 'Reveal'} {plural(count, 'secret')}
    </button>
  )
}
