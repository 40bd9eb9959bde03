import { Braces, Eye } from 'lucide-react'
import { lazy, Suspense, useEffect, useMemo, useRef } from 'react'
import { plural } from '../../shared/format.ts'
import { prettyPrint } from '../../shared/json-text.ts'
import { MASK } from '../../shared/secrets.ts'
import { Banner } from '../components/banner.tsx'
import { IconButton } from '../components/icon-button.tsx'
import { Json } from '../components/json.ts'
import { Loading, Placeholder } from '../components/placeholder.tsx'
import { Segmented } from '../components/segmented.tsx'
import { keyOf, SHORTCUTS } from '../state/actions.ts'
import { attempt } from '../state/toast.ts'
import { resetDraft } from './actions.ts'
import { faultOf, hasArguments, isEdited, revealSecrets, send } from './drafts.ts'
import { Members, MisfitContext } from './form/fields.tsx'
import './form/form.css'
import { syntaxFault } from './form/json-edit.ts'
import { misfitsOf, type Misfit } from './form/misfits.ts'
import { Schema } from './form/schema.ts'
import { change, type Draft } from './state.ts'

const JsonEditor = lazy(() => import('../components/json-editor.tsx'))

const VIEWS = [
  { value: 'form', label: 'Form' },
  { value: 'json', label: 'JSON' },
] as const
const MISFITS_LISTED = 3

function Misfits({ misfits }: { misfits: Misfit[] }) {
  if (misfits.length === 0) return null
  return (
    <Banner tone="warning">
      <p>Does not fit the schema, but can be sent.</p>
      <ul className="small soft">
        {misfits.slice(0, MISFITS_LISTED).map(({ path, message }, index) => (
          <li key={index} className="clipped">
            {path && <span className="strong">{path}: </span>}
            {message}
          </li>
        ))}
        {misfits.length > MISFITS_LISTED && <li>and {plural(misfits.length - MISFITS_LISTED, 'other')}</li>}
      </ul>
    </Banner>
  )
}

const shownBefore = new Set<Draft['id']>()

/** The form and Monaco are two views of one text. */
export default function ArgumentsEditor({ draft }: { draft: Draft }) {
  const { text, view } = draft
  const label = hasArguments(draft.method) ? 'Arguments' : 'Parameters'
  const schema = useMemo(() => new Schema(new Json(draft.schema ?? '{}')), [draft.schema])
  const fault = faultOf(draft, text)
  const value = useMemo(() => (syntaxFault(text) ? undefined : new Json(text.trim())), [text])
  const misfits = useMemo(() => (value ? misfitsOf(schema, value) : []), [schema, value])
  const form = useRef<HTMLDivElement>(null)
  useEffect(() => {
    // The list keeps the focus while one moves through it. It has it by default too, until this file has loaded.
    const keepers = shownBefore.has(draft.id) ? '.pick-list, .popup' : '.popup'
    shownBefore.add(draft.id)
    if (!document.activeElement?.closest(keepers))
      form.current?.querySelector<HTMLElement>('textarea, input, select')?.focus()
  }, [draft.id])

  return (
    <section
      className="stack arguments"
      aria-label={label}
      // Monaco has its own use for this key.
      onKeyDownCapture={(event) => {
        if (keyOf(event.nativeEvent) !== SHORTCUTS.send.key) return
        event.preventDefault()
        event.stopPropagation()
        if (!event.repeat) attempt(send(draft))
      }}
    >
      <div className="bar pane-bar">
        <h3>{label}</h3>
        {draft.recorded && isEdited(draft, text) && <span className="tag">edited</span>}
        <span className="grow" />
        {draft.recorded && value && text.includes(MASK) && (
          <IconButton
            action={{ label: 'Reveal secrets', icon: Eye, run: () => attempt(revealSecrets(draft)) }}
          />
        )}
        {text !== draft.original && <IconButton action={resetDraft(draft)} />}
        <Segmented
          label="Edit as"
          options={VIEWS}
          value={view}
          onChange={(chosen) => change(draft, { view: chosen })}
        />
      </div>
      {view === 'json' ? (
        <Suspense fallback={<Loading />}>
          <JsonEditor
            label={label}
            text={text}
            schema={draft.schema}
            onChange={(typed) => change(draft, { text: typed })}
          />
        </Suspense>
      ) : value ? (
        <div ref={form} className="fill scroller padded schema-form">
          <MisfitContext value={misfits}>
            <Members
              schema={schema}
              value={value}
              path=""
              depth={0}
              onChange={(changed) => change(draft, { text: prettyPrint(changed) })}
            />
          </MisfitContext>
        </div>
      ) : (
        <Placeholder icon={Braces} title="The form needs a JSON object">
          <button type="button" className="button" onClick={() => change(draft, { view: 'json' })}>
            Go back to the text
          </button>
        </Placeholder>
      )}
      {view === 'json' && !fault && text.includes(MASK) && (
        <Banner tone="info">A masked secret that you leave alone is sent as it was recorded.</Banner>
      )}
      {fault ? <Banner tone="error">{fault}</Banner> : <Misfits misfits={misfits} />}
    </section>
  )
}
