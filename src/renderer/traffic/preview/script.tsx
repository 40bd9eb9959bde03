import { lazy, Suspense } from 'react'
import { LongText } from '../../components/gradual.tsx'
import { Block } from './block.tsx'

const CodeView = lazy(() => import('../../components/code-view.tsx'))

export function ScriptBlock({ source }: { source: string }) {
  const plain = (
    <pre>
      <LongText text={source} />
    </pre>
  )
  return (
    <Block kind="Script" note="Lua" copy={source}>
      <Suspense fallback={plain}>
        <CodeView text={source} label="The script" language="lua" fitsText />
      </Suspense>
    </Block>
  )
}
