import { X } from 'lucide-react'
import { useId, useState } from 'react'
import { parsePath } from '../../shared/diff/paths.ts'
import { messageOf } from '../../shared/errors.ts'
import { IconButton } from '../components/icon-button.tsx'
import { setIgnored, useIgnored, type Replay } from './state.ts'

export function IgnoredPaths({ replay: { server, ignoredAtStart = [] } }: { replay: Replay }) {
  const id = useId()
  const ignored = useIgnored(server)
  const [typed, setTyped] = useState('')
  const [error, setError] = useState<string>()
  const dropped = ignoredAtStart.filter((path) => !ignored.includes(path))

  const add = () => {
    try {
      parsePath(typed.trim())
      setIgnored(server, [...ignored, typed.trim()])
      setTyped('')
    } catch (fault) {
      setError(messageOf(fault))
    }
  }

  return (
    <form
      className="ignored-paths"
      onSubmit={(event) => {
        event.preventDefault()
        if (typed.trim()) add()
      }}
    >
      <label htmlFor={id} className="soft">
        Ignore
      </label>
      {ignored.map((path) => (
        <span key={path} className="tag line">
          <span className="clipped">{path}</span>
          <IconButton
            action={{
              label: `Stop ignoring ${path}`,
              icon: X,
              run: () =>
                setIgnored(
                  server,
                  ignored.filter((other) => other !== path),
                ),
            }}
          />
        </span>
      ))}
      <input
        id={id}
        placeholder="A path, such as **.timestamp"
        autoComplete="off"
        spellCheck={false}
        aria-invalid={error !== undefined}
        value={typed}
        onChange={({ target }) => {
          setTyped(target.value)
          setError(undefined)
        }}
      />
      {error !== undefined && (
        <p className="small toned" data-tone="error" role="alert">
          {error}
        </p>
      )}
      {dropped.length > 0 && (
        <p className="small soft">Verdicts count {dropped.join(', ')} from the next replay on.</p>
      )}
    </form>
  )
}
