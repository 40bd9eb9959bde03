import { CheckCheck, Eye, EyeOff } from 'lucide-react'
import { Tabs } from 'radix-ui'
import { useMemo } from 'react'
import { LISTS, type ListKind } from '../../shared/catalogue.ts'
import { formatCount, plural } from '../../shared/format.ts'
import { MASK } from '../../shared/secrets.ts'
import { TOKEN_ENCODING, type ServerDetail, type ServerRow } from '../../shared/servers.ts'
import { ActionButton, ShortButton } from '../components/action-button.tsx'
import { Banner } from '../components/banner.tsx'
import { LongList } from '../components/gradual.tsx'
import { spellHidden } from '../components/hidden-characters.ts'
import { RevealContext } from '../components/secrets.tsx'
import { makeMockAction } from '../mocks/actions.ts'
import { isStarted, openSwitch } from '../outgoing/actions.ts'
import { useSessions } from '../state/sessions.ts'
import { AboutTab, toolTokens } from './about-tab.tsx'
import { reviewChanges } from './actions.ts'
import { ChangeCard } from './change-card.tsx'
import { hidesText, stringsIn } from './hidden-runs.ts'
import { ListTab } from './list-tab.tsx'
import { Marked } from './marked.tsx'
import { accept, chooseServer, reveal, showTab, TABS, useServers, type Tab } from './state.ts'
import { useFigures } from './use-figures.ts'

const isList = (tab: Tab): tab is ListKind => tab in LISTS
const revealAll = () => reveal(true)

function tabsThatHideText({ catalogue }: ServerDetail): Tab[] {
  const { instructions, capabilities, serverInfo } = catalogue
  const about = [instructions ?? '', ...stringsIn(JSON.stringify(serverInfo) + (capabilities ?? ''))]
  return (Object.keys(TABS) as Tab[]).filter((tab) =>
    isList(tab)
      ? catalogue[tab]?.items.some(({ definition }) => stringsIn(definition).some(hidesText))
      : tab === 'about' && about.some(hidesText),
  )
}

function ChangesTab({ changes }: Pick<ServerDetail, 'changes'>) {
  return (
    <div className="stack">
      <div className="bar">
        <span className="soft clipped grow">
          Tools as last listed, against the definitions that were accepted
        </span>
        <ActionButton
          look="primary"
          action={{ label: 'Accept all', icon: CheckCheck, run: () => accept(changes) }}
        />
      </div>
      <div className="scroller padded spaced">
        <LongList count={changes.length} itemAt={(index) => changes[index]}>
          {(change) => change && <ChangeCard key={change.stamp} change={change} />}
        </LongList>
      </div>
    </div>
  )
}

function Sources({ server: { name, sources }, shown }: { server: ServerRow; shown: string }) {
  return (
    <label className="bar server-sources">
      <span className="soft">{sources.length} commands or URLs share this name</span>
      <select
        className="field mono grow"
        value={shown}
        onChange={({ target }) => chooseServer(name, target.value)}
      >
        {sources.map(({ source, changes }) => (
          <option key={source} value={source}>
            {changes > 0 && `(${plural(changes, 'change')}) `}
            {spellHidden(source)}
          </option>
        ))}
      </select>
    </label>
  )
}

export function ServerPane({ server, detail }: { server: ServerRow; detail: ServerDetail }) {
  const { catalogue, changes } = detail
  const tab = useServers((state) => (state.tab === 'changes' && changes.length === 0 ? 'tools' : state.tab))
  const isRevealed = useServers((state) => state.isRevealed)
  const hasSwitch = useSessions((state) => isStarted(server.name, state))
  const figures = useFigures(server.name, detail)
  const { cost, error } = figures
  const suspect = useMemo(() => tabsThatHideText(detail), [detail])
  const hasSecrets = useMemo(() => JSON.stringify(detail).includes(MASK), [detail])
  const countOf = (id: Tab) =>
    isList(id) ? catalogue[id]?.items.length : id === 'changes' ? changes.length : undefined
  const tabs = (Object.keys(TABS) as Tab[]).filter((id) => id !== 'changes' || changes.length > 0)
  const { serverInfo, protocolVersion } = catalogue
  const ownName = serverInfo?.name === server.name ? undefined : serverInfo?.name
  const identity = [ownName, serverInfo?.version].filter(Boolean).join(' ')
  const other = server.sources.find((each) => each.changes > 0 && each.source !== detail.source)

  return (
    <RevealContext value={revealAll}>
      <Tabs.Root className="stack" value={tab} onValueChange={(id) => showTab(id as Tab)}>
        <div className="bar server-bar spares-labels">
          <h2 className="clipped">
            <Marked text={server.name} />
          </h2>
          <span className="faint clipped grow">
            <Marked text={[identity, protocolVersion].filter(Boolean).join(' · ')} />
          </span>
          {(hasSecrets || isRevealed) && (
            <button type="button" className="button quiet" onClick={() => reveal(!isRevealed)}>
              {isRevealed ? <EyeOff /> : <Eye />}
              {isRevealed ? 'Mask' : 'Reveal'} secrets
            </button>
          )}
          {cost && catalogue.tools && (
            <span title="What its tool definitions and instructions add to each request to the model">
              <strong>{formatCount(toolTokens(cost) + cost.instructions.tokens)}</strong> tokens a turn{' '}
              <span className="faint small">estimate, {TOKEN_ENCODING}</span>
            </span>
          )}
          {hasSwitch && <ShortButton action={openSwitch(server.name)} />}
          <ShortButton action={makeMockAction({ server: server.name, source: detail.source })} />
        </div>
        {server.sources.length > 1 && <Sources server={server} shown={detail.source} />}
        <Tabs.List className="server-tabs" aria-label="Catalogue">
          {tabs.map((id) => (
            <Tabs.Trigger key={id} value={id}>
              {TABS[id]} <span className="faint small">{countOf(id)}</span>
              {suspect.includes(id) && (
                <EyeOff className="toned" data-tone="error" role="img" aria-label="has hidden text" />
              )}
            </Tabs.Trigger>
          ))}
        </Tabs.List>
        {server.problem && <Banner tone="error">Changes to tools cannot be found. {server.problem}</Banner>}
        {error && <Banner tone="error">The figures could not be loaded. {error}</Banner>}
        {changes.length > 0 && tab !== 'changes' && (
          <Banner tone="warning" control={<ActionButton action={reviewChanges} />}>
            {plural(changes.length, 'change')} to this server's tools{' '}
            {changes.length === 1 ? 'waits' : 'wait'} to be accepted.
          </Banner>
        )}
        {changes.length === 0 && other && (
          <Banner
            tone="warning"
            control={
              <ActionButton
                action={{
                  ...reviewChanges,
                  run: () => {
                    chooseServer(server.name, other.source)
                    showTab('changes')
                  },
                }}
              />
            }
          >
            {plural(other.changes, 'tool')} changed under another command or URL of this name.
          </Banner>
        )}
        <Tabs.Content key={tab} value={tab} className="fill" tabIndex={-1}>
          {isList(tab) && <ListTab server={server.name} kind={tab} detail={detail} figures={figures} />}
          {tab === 'about' && <AboutTab detail={detail} cost={cost} />}
          {tab === 'changes' && <ChangesTab changes={changes} />}
        </Tabs.Content>
      </Tabs.Root>
    </RevealContext>
  )
}
