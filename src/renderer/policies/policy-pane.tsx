import { LoaderCircle, Shield } from 'lucide-react'
import { lazy, Suspense, useEffect, useState } from 'react'
import type { PolicyProblem } from '../../shared/policies.ts'
import { rpc } from '../api/connection.ts'
import { ActionButton } from '../components/action-button.tsx'
import { Banner } from '../components/banner.tsx'
import { SaveButton, ConflictBanner } from '../components/file-editing.tsx'
import { IconButton } from '../components/icon-button.tsx'
import { MenuButton } from '../components/menu-button.tsx'
import { Loading, Placeholder } from '../components/placeholder.tsx'
import { ProblemList } from '../components/problem-list.tsx'
import { Refusal } from '../components/refusal.tsx'
import { attempt } from '../state/toast.ts'
import { draftActions, fileActions, showDialog } from './actions.ts'
import { PolicyDialogs } from './dialogs.tsx'
import { DryRunPane } from './dry-run.tsx'
import { OutOfReach } from './out-of-reach.tsx'
import { policyTitle, setText, usePolicies, type OpenPolicy } from './state.ts'

const PolicyEditor = lazy(() => import('./policy-editor.tsx'))

const TYPING_PAUSE_MS = 250

function useProblems(text: string): PolicyProblem[] {
  const [problems, setProblems] = useState<PolicyProblem[]>([])
  useEffect(() => {
    let wanted = true
    const check = () =>
      attempt(rpc.call('policies.check', { text }).then((found) => wanted && setProblems(found)))
    const timer = setTimeout(check, TYPING_PAUSE_MS)
    return () => {
      wanted = false
      clearTimeout(timer)
    }
  }, [text])
  return problems
}

function Editing({ policy }: { policy: OpenPolicy }) {
  const problems = useProblems(policy.text)
  const place = usePolicies((policies) => policies.place)
  return (
    <>
      <Suspense fallback={<Loading />}>
        <PolicyEditor
          place={place}
          text={policy.text}
          problems={problems}
          onChange={(text) => setText(policy, text)}
        />
      </Suspense>
      <ProblemList problems={problems} onChoose={(problem) => usePolicies.setState({ place: problem })} />
    </>
  )
}

function NoPolicy({ policy }: { policy: OpenPolicy }) {
  const { server } = policy.saved
  return (
    <Placeholder
      icon={Shield}
      title={server === null ? 'No policy for all servers' : `No policy for ${server}`}
    >
      <p>
        A policy denies calls, limits them, or holds them for your approval.{' '}
        {server === null
          ? "This one applies to every server, on top of the server's own."
          : "A draft lists the server's tools for you, and nothing applies until you save it."}
      </p>

      <div className="button-row">
        {draftActions(policy).map((action, index) => (
          <ActionButton key={action.label} action={action} look={index === 0 ? 'primary' : ''} />
        ))}
      </div>
    </Placeholder>
  )
}

export function PolicyPane({ policy }: { policy: OpenPolicy }) {
  const { working, refusal, dryRun } = usePolicies()
  const { saved, isBlank, isUnsaved, isInConflict } = policy
  const actions = fileActions(policy)
  return (
    <section className="stack" aria-label="Policy">
      <div className="bar policy-bar">
        <h2 className="clipped">{policyTitle(saved.server)}</h2>
        <span className="clipped grow small faint" title={saved.file}>
          {saved.file}
        </span>
        {working && (
          <span className="line soft" role="status">
            <LoaderCircle className="spinning" /> {working}…
          </span>
        )}
        {isUnsaved && <IconButton action={actions.discard} />}
        {saved.exists && <IconButton action={actions.remove} />}
        {!isBlank && (
          <>
            <MenuButton actions={draftActions(policy)}>Draft</MenuButton>
            <ActionButton action={actions.dryRun} />
            <SaveButton action={actions.save} isUnsaved={isUnsaved} />
          </>
        )}
      </div>
      {isInConflict ? (
        <ConflictBanner onCompare={() => showDialog('conflict')} />
      ) : (
        <Refusal error={refusal} />
      )}
      {saved.errors > 0 && (
        <Banner tone="warning">
          The saved file has errors, so running sessions keep the last rules that had none.
        </Banner>
      )}
      <OutOfReach policy={saved} />
      {isBlank ? <NoPolicy policy={policy} /> : <Editing policy={policy} />}
      {dryRun && !isBlank && <DryRunPane result={dryRun.result} isOutdated={dryRun.text !== policy.text} />}
      <PolicyDialogs policy={policy} />
    </section>
  )
}
