import { Panel } from 'react-resizable-panels'
import { ErrorBoundary } from '../components/error-boundary.tsx'
import { Split, SplitHandle } from '../components/split.tsx'
import { useLayout } from './layout.ts'
import { LogPane } from './log/log-pane.tsx'
import { SequenceView } from './sequence/sequence-view.tsx'
import { CallTable } from './table/call-table.tsx'

export function CallsAndLog() {
  const { sequence, log } = useLayout()
  return (
    <Split id="beside" orientation="horizontal" panelIds={log ? ['rows', 'log'] : ['rows']}>
      <Panel id="rows" minSize={240}>
        {sequence ? <SequenceView /> : <CallTable />}
      </Panel>
      {log && (
        <>
          <SplitHandle label="Resize the log" />
          <Panel id="log" defaultSize="32%" minSize={180}>
            <ErrorBoundary>
              <LogPane />
            </ErrorBoundary>
          </Panel>
        </>
      )}
    </Split>
  )
}
