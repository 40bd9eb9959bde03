// The entries of a mock of outgoing calls, above the details of the chosen one.
import { Cable, Pencil } from 'lucide-react'
import { useCallback, useState } from 'react'
import { Panel } from 'react-resizable-panels'
import type { MockCallRow, MockDraft } from '../../shared/mocks.ts'
import { rpc } from '../api/connection.ts'
import { useRemote } from '../api/use-remote.ts'
import { ActionButton } from '../components/action-button.tsx'
import { Banner } from '../components/banner.tsx'
import { ErrorBoundary } from '../components/error-boundary.tsx'
import { ShowMore } from '../components/gradual.tsx'
import { spellHidden } from '../components/hidden-characters.ts'
import { PickList } from '../components/pick-list.tsx'
import { Awaited, Placeholder } from '../components/placeholder.tsx'
import { RevealButton, RevealContext } from '../components/secrets.tsx'
import { Split, SplitHandle } from '../components/split.tsx'
import { ExchangeView } from '../outgoing/exchange-view.tsx'

const PAGE_ROWS = 300

interface Props {
  /** What `calls` were read from. */
  draft: MockDraft
  calls: MockCallRow[]
  onEdit: (line: number) => void
}

function Entry({ draft, call, onEdit }: Omit<Props, 'calls'> & { call: MockCallRow }) {
  const { index, name, line } = call
  const [revealed, setRevealed] = useState<number>()
  const reveal = revealed === index
  const { data, error, reload } = useRemote(
    useCallback(
      async () => ({ index, ...(await rpc.call('mocks.call', { ...draft, index, reveal })) }),
      [draft, index, reveal],
    ),
    () => false,
  )
  const toggle = () => setRevealed(reveal ? undefined : index)
  return (
    <section className="stack pane" aria-label="Entry">
      <div className="bar pane-bar">
        <h3 className="clipped grow">{spellHidden(name)}</h3>
        <RevealButton count={data?.secrets ?? 0} revealed={reveal} onToggle={toggle} />
        <ActionButton
          look="quiet"
          action={{ label: `Edit line ${line}`, icon: Pencil, run: () => onEdit(line) }}
        />
      </div>
      {data?.truncated && (
        <Banner tone="info">Long parts are cut short here. The YAML has all of them.</Banner>
      )}
      <div className="fill">
        {data ? (
          <RevealContext value={data.secrets > 0 && !reveal ? toggle : null}>
            <ErrorBoundary key={data.index}>
              <ExchangeView exchange={data.exchange} />
            </ErrorBoundary>
          </RevealContext>
        ) : (
          <Awaited what="the entry" error={error} reload={reload} />
        )}
      </div>
    </section>
  )
}

export function CallList({ draft, calls, onEdit }: Props) {
  const [shown, setShown] = useState(PAGE_ROWS)
  const [chosen, setChosen] = useState(0)
  const selected = calls[chosen] ?? calls[0]
  if (!selected)
    return (
      <Placeholder icon={Cable} title="This mock has no calls">
        <p>Every call that a program makes against it is a miss.</p>
      </Placeholder>
    )
  return (
    <div className="fill">
      <Split id="mock-calls" orientation="vertical" panelIds={['calls', 'entry']}>
        <Panel id="calls" minSize={80}>
          <div className="stack mock-calls">
            <div className="caption mock-call" aria-hidden>
              <span>Protocol</span>
              <span>Call</span>
              <span>Answer</span>
            </div>
            <PickList
              label="Entries"
              items={calls.slice(0, shown)}
              selected={selected}
              keyOf={({ index }) => String(index)}
              headingOf={() => ''}
              onSelect={({ index }) => setChosen(index)}
            >
              {({ protocol, name, summary, problem }) => (
                <div className="mock-call" data-tone="error">
                  <span className="soft">{protocol}</span>
                  <span className="clipped">
                    <bdi className="strong">{spellHidden(name)}</bdi>{' '}
                    <bdi className="faint">{spellHidden(summary)}</bdi>
                  </span>
                  <bdi className={problem === null ? 'soft' : 'clipped toned'} title={problem ?? undefined}>
                    {problem ?? 'Result'}
                  </bdi>
                </div>
              )}
            </PickList>
            <ShowMore left={calls.length - shown} noun="call" onClick={() => setShown(shown + PAGE_ROWS)} />
          </div>
        </Panel>
        <SplitHandle label="Resize the details" />
        <Panel id="entry" defaultSize="62%" minSize={120}>
          <Entry draft={draft} call={selected} onEdit={onEdit} />
        </Panel>
      </Split>
    </div>
  )
}
