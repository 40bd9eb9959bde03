import { lazy, Suspense } from 'react'
import type { DiffProps } from './diff-editor.tsx'
import './editors.css'
import { Loading } from './placeholder.tsx'

const DiffEditor = lazy(() => import('./diff-editor.tsx'))

export function Diff(props: DiffProps) {
  const { before, after } = props
  return (
    <div className="stack" role="group" aria-label="Differences">
      <div className="diff-labels caption">
        <span className="clipped">{before.label}</span>
        <span className="clipped">{after.label}</span>
      </div>
      <Suspense fallback={<Loading />}>
        <DiffEditor key={before.text + after.text} {...props} />
      </Suspense>
    </div>
  )
}
