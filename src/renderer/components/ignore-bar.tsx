import { X } from 'lucide-react'
import { useState, type FormEvent, type ReactNode } from 'react'
import { parsePath } from '../../shared/diff/paths.ts'
import './ignore-bar.css'
import { useRequest } from './use-request.ts'

interface Props {
  paths: readonly string[]
  setIgnored: (path: string, ignored: boolean) => unknown
  children?: ReactNode
}

export function IgnoreBar({ paths, setIgnored, children }: Props) {
  const [typed, setTyped] = useState('')
  const { error, send } = useRequest()
  const add = async (path: string) => {
    if (path === '') return
    parsePath(path)
    await setIgnored(path, true)
    setTyped('')
  }
  const onSubmit = (event: FormEvent) => {
    event.preventDefault()
    send(add(typed.trim()))
  }
  return (
    <form className="ignore-bar" aria-label="Ignored paths" onSubmit={onSubmit}>
      <span className="caption">Ignored</span>
      {paths.map((path) => (
        <span key={path} className="ignore-chip line mono">
          <span className="clipped">{path}</span>
          <button
            type="button"
            className="icon-button"
            aria-label={`Stop ignoring ${path}`}
            onClick={() => send(Promise.resolve(setIgnored(path, false)))}
          >
            <X />
          </button>
        </span>
      ))}
      <label className="field mono" data-invalid={error}>
        <input
          aria-label="Path to ignore"
          placeholder="Add a path, such as **.timestamp"
          spellCheck={false}
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
      </label>
      {error && (
        <p role="alert" className="toned" data-tone="error">
          {error}
        </p>
      )}
      {children}
    </form>
  )
}
