import { useState } from 'react'
import { plural } from '../../shared/format.ts'
import { Exact } from '../approvals/exact.tsx'
import { useArmed } from '../approvals/use-armed.ts'
import { LongList } from '../components/gradual.tsx'
import { spellHidden } from '../components/hidden-characters.ts'
import { Modal, ModalButtons } from '../components/modal.tsx'
import { missingFor, questionsOf, unseenServer, valuesFor } from './consent.ts'
import { useReplays, type Question } from './state.ts'

function Tools({ plan, to }: Question) {
  const { tools, calls } = plan
  const counts = new Map<string | null, number>()
  for (const { name, asks } of calls) if (asks) counts.set(name, (counts.get(name) ?? 0) + 1)
  return (
    <section>
      <p>
        {tools.length === 1 ? 'This tool is' : 'These tools are'} not marked read-only, and will really run
        {to === 'live'
          ? ' in the live session.'
          : '. A fresh copy of a server still reaches the same files and accounts.'}
      </p>
      <ul
        className="card consent-tools"
        aria-label="Tools that may make changes"
        tabIndex={tools.length > 6 ? 0 : undefined}
      >
        <LongList count={tools.length} itemAt={(index) => tools[index] ?? ''}>
          {(name) => (
            <li key={name}>
              <span className="mono grow">
                <Exact text={name} />
              </span>
              {calls.length > 1 && (
                <span className="small soft">{plural(counts.get(name) ?? 0, 'call')}</span>
              )}
            </li>
          )}
        </LongList>
      </ul>
    </section>
  )
}

function ConsentDialog({ question }: { question: Question }) {
  const { plan, to, before, answer } = question
  const { armed, guard } = useArmed()
  const [values, setValues] = useState(before?.consent.values ?? {})
  const [stands, setStands] = useState(before?.stands ?? false)
  const server = unseenServer(plan, to)
  const missing = missingFor(plan, to)
  const isReady = armed && missing.every(({ key, isOptional }) => isOptional || values[key])
  const [only] = plan.calls.length === 1 ? plan.calls : []
  const what = only ? (only.name ?? only.method).slice(0, 100) : plural(plan.calls.length, 'call')

  const agree = () => {
    const consent = {
      tools: plan.tools.length > 0,
      server: server?.stamp,
      values: valuesFor(plan, to, values),
    }
    answer({ consent, questions: questionsOf(plan, to), stands })
  }

  return (
    <Modal
      title={spellHidden(`Send ${what} to ${plan.server}?`)}
      role="alertdialog"
      form
      onDismiss={() => answer(undefined)}
    >
      <div className="consent">
        {server && (
          <section>
            <p>
              This recording was imported, so someone else may have written it.{' '}
              {server.kind === 'command'
                ? 'Replaying it runs this command on your computer:'
                : 'Replaying it connects to:'}
            </p>
            <pre className="card exact-json">
              <Exact text={server.target} />
            </pre>
            {server.cwd !== null && (
              <p className="soft">
                In the folder <Exact text={server.cwd} />
              </p>
            )}
            {server.source !== null && (
              <p className="soft">With the variables and secrets from {server.source}</p>
            )}
          </section>
        )}
        {plan.tools.length > 0 && <Tools {...question} />}
        {missing.length > 0 && (
          <section>
            <p>The recording lacks the values below. What you type is kept only while this replay is open.</p>
            {missing.map(({ key, kind, label, isOptional }, index) => (
              <label key={key}>
                <span className="caption">
                  <Exact
                    text={kind === 'parameter' ? label : label.charAt(0).toUpperCase() + label.slice(1)}
                  />
                  {isOptional && <span className="faint"> · optional</span>}
                </span>
                <span className="field">
                  <input
                    type="password"
                    autoComplete="off"
                    autoFocus={index === 0 && !server}
                    value={values[key] ?? ''}
                    onChange={({ target }) => setValues({ ...values, [key]: target.value })}
                  />
                </span>
              </label>
            ))}
          </section>
        )}
      </div>
      <ModalButtons
        dismiss="Cancel"
        focusesDismiss={missing.length === 0 || !!server}
        note={
          <label className="check soft">
            <input type="checkbox" checked={stands} onChange={({ target }) => setStands(target.checked)} />
            Do not ask again until I close this replay
          </label>
        }
      >
        <span {...guard}>
          <button
            type="button"
            className="button primary"
            aria-disabled={!isReady}
            onClick={() => isReady && agree()}
          >
            {server?.kind === 'command' ? 'Run the command and send' : 'Send'}
          </button>
        </span>
      </ModalButtons>
    </Modal>
  )
}

export function ReplayQuestion() {
  const question = useReplays((state) => state.question)
  return question && <ConsentDialog key={questionsOf(question.plan, question.to)} question={question} />
}
