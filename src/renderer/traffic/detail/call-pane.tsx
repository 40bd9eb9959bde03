import { Ban } from 'lucide-react'
import { Tabs } from 'radix-ui'
import type { ComponentType } from 'react'
import { formatBytes, formatDuration } from '../../../shared/format.ts'
import { type CallDetail, type CallRow } from '../../../shared/model.ts'
import { Banner } from '../../components/banner.tsx'
import { ErrorBoundary } from '../../components/error-boundary.tsx'
import { IconButton } from '../../components/icon-button.tsx'
import { Awaited } from '../../components/placeholder.tsx'
import { countSecrets, RevealButton, RevealContext } from '../../components/secrets.tsx'
import { answerWith } from '../../overrides/actions.ts'
import { CallProblems } from '../../problems/banners.tsx'
import { ResendButtons } from '../../replay/buttons.tsx'
import { closeDetail } from '../actions.ts'
import { AnnotationButtons, NoteField } from '../annotation-controls.tsx'
import { PreviewTab } from '../preview/preview-tab.tsx'
import { Status } from '../status.tsx'
import { DETAIL_TABS, hasTab, toggleReveal, useView, type DetailTab } from '../view.ts'
import './detail.css'
import { HttpTab } from './http-tab.tsx'
import { LogsTab } from './logs-tab.tsx'
import { RequestTab, ResponseTab } from './message-tab.tsx'
import { RawTab } from './raw-tab.tsx'
import { RelativesBar } from './relatives.tsx'
import { TimingTab } from './timing-tab.tsx'
import { useCallDetail } from './use-call-detail.ts'

const TAB_VIEWS: Record<DetailTab, ComponentType<{ detail: CallDetail }>> = {
  Preview: PreviewTab,
  Request: RequestTab,
  Response: ResponseTab,
  Raw: RawTab,
  Timing: TimingTab,
  Logs: LogsTab,
  HTTP: HttpTab,
}

function Heading({ call }: { call: CallRow }) {
  return (
    <div className="call-heading grow">
      <h2 className="clipped" title={call.name ?? call.method}>
        {call.name ?? call.method}
      </h2>
      <Status call={call} />
      {call.durationMs !== null && <span className="soft">{formatDuration(call.durationMs)}</span>}
    </div>
  )
}

export function CallPane({ id }: { id: number }) {
  const chosenTab = useView((view) => view.tab)
  const reveal = useView((view) => view.revealed === id)
  const { data: detail, error, reload, isLoadingWhole, loadWhole } = useCallDetail(id, reveal)
  // The call before stays while this one loads, but not in place of an error.
  const shown =
    error === undefined || (detail?.call.id === id && detail.revealed === reveal) ? detail : undefined
  const frames = shown?.frames ?? []
  const secrets = shown?.outgoing?.secrets ?? countSecrets(frames)
  const cut = frames.find((frame) => frame.truncated)
  const flags = new Set([...(shown?.call.flags ?? []), ...frames.flatMap((frame) => frame.flags)])
  const tabs = DETAIL_TABS.filter(
    (name) => (name !== 'HTTP' || shown?.http.length) && (!shown || hasTab(shown.call, name)),
  )
  const tab = tabs.includes(chosenTab) ? chosenTab : 'Preview'
  const View = TAB_VIEWS[tab]

  const loadButton = (
    <button type="button" className="button" disabled={isLoadingWhole} onClick={loadWhole}>
      {isLoadingWhole ? 'Loading…' : 'Load all'}
    </button>
  )

  return (
    <Tabs.Root asChild value={tab} onValueChange={(value) => useView.setState({ tab: value as DetailTab })}>
      <section className="stack pane" aria-label="Call">
        <div className="bar pane-bar call-bar">
          <Tabs.List className="tabs" aria-label="Views of the call">
            {tabs.map((name) => (
              <Tabs.Trigger key={name} value={name}>
                {name}
              </Tabs.Trigger>
            ))}
          </Tabs.List>
          {shown ? <Heading call={shown.call} /> : <span className="grow" />}
          {tab !== 'Logs' && tab !== 'HTTP' && (
            <RevealButton count={secrets} revealed={shown?.revealed ?? false} onToggle={toggleReveal} />
          )}
          <ResendButtons />
          {shown && shown.call.requester !== 'server' && <IconButton action={answerWith(shown.call)} />}
          <AnnotationButtons />
          <IconButton action={closeDetail} />
        </div>
        <NoteField />
        {shown?.call.status === 'denied' && shown.call.rule !== null && (
          <Banner tone="error" icon={Ban}>
            Denied under <strong>{shown.call.rule}</strong>.
          </Banner>
        )}
        {shown && <CallProblems key={shown.call.id} call={shown.call} flags={[...flags]} frames={frames} />}
        {shown && <RelativesBar call={shown.call} />}
        {cut && (
          <Banner tone="info" control={!shown?.whole && loadButton}>
            The {shown?.outgoing ? 'call' : cut.kind} is {formatBytes(cut.bytes)}, and only its start is
            shown. Raw can save all of it.
          </Banner>
        )}
        <Tabs.Content value={tab} className="fill" tabIndex={-1}>
          {shown ? (
            <RevealContext value={secrets > 0 && !shown.revealed ? toggleReveal : null}>
              <ErrorBoundary key={`${shown.call.id} ${tab}`}>
                <View detail={shown} />
              </ErrorBoundary>
            </RevealContext>
          ) : (
            <Awaited what="the call" error={error} reload={reload} />
          )}
        </Tabs.Content>
      </section>
    </Tabs.Root>
  )
}
