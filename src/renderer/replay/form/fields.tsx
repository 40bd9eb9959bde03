// A form made from a schema. It holds no values: each change gives the whole new JSON text.
import { Plus, X } from 'lucide-react'
import { createContext, use, useId, useState } from 'react'
import { MASK, REDACTED } from '../../../shared/secrets.ts'
import { LongList } from '../../components/gradual.tsx'
import { IconButton } from '../../components/icon-button.tsx'
import type { Json } from '../../components/json.ts'
import { Marked } from '../../servers/marked.tsx'
import { childrenOf } from '../../servers/parameters.ts'
import { ChoiceInput, JsonInput, NumberInput, TextInput } from './inputs.tsx'
import { pathTo, withMember } from './json-edit.ts'
import { typeOf, type Misfit } from './misfits.ts'
import type { FieldKind, Schema } from './schema.ts'

export const MisfitContext = createContext<readonly Misfit[]>([])

const INPUTS = {
  string: TextInput,
  number: NumberInput,
  boolean: ChoiceInput,
  choice: ChoiceInput,
  json: JsonInput,
}
const CONTROLS = 'input, select, textarea'
const DEEPEST = 6
const LONGEST_DESCRIPTION = 1000

interface MembersProps {
  schema: Schema
  value: Json
  path: string
  depth: number
  onChange: (text: string) => void
}

interface FieldProps extends Omit<MembersProps, 'value' | 'onChange'> {
  name: string | number
  value: Json | undefined
  remark: 'required' | 'not in the schema' | undefined
  onChange: (text: string | undefined) => void
}

function canShow(kind: FieldKind, value: Json | undefined): boolean {
  if (!value || kind === 'choice' || kind === 'boolean' || kind === 'json') return true
  return typeOf(value) === kind || (kind === 'number' && value.kind === 'string')
}

function secretHint(value: Json | undefined): string | undefined {
  if (value?.string?.includes(MASK)) return 'Left alone, the secret is sent as it was recorded.'
  return value?.string?.includes(REDACTED) ? 'This secret was never recorded.' : undefined
}

/** A button that adds or removes may go with it, so the focus moves to the last control or button of a field. */
function refocus(within: Element | null | undefined, selector: string): void {
  requestAnimationFrame(() => [...(within?.querySelectorAll<HTMLElement>(selector) ?? [])].at(-1)?.focus())
}

function Field({ name, schema, value, path, depth, remark, onChange }: FieldProps) {
  const id = useId()
  const misfit = use(MisfitContext).find((each) => each.path === path)?.message
  // It stays JSON once it is, or the control would be swapped under the cursor.
  const [wasRaw, setWasRaw] = useState(false)
  const isRaw = wasRaw || depth > DEEPEST || !canShow(schema.kind, value)
  if (isRaw && !wasRaw) setWasRaw(true)
  const kind = isRaw ? 'json' : schema.kind
  const isItem = typeof name === 'number'
  const Input = kind === 'array' || kind === 'object' ? undefined : INPUTS[kind]
  const Label = Input ? 'label' : 'span'
  const description = isItem ? undefined : (schema.get('description') ?? schema.get('title'))?.display
  const type = schema.types.filter((each) => each !== 'null').join(' or ')
  const hint = secretHint(value)
  const remove = {
    label: `${isItem ? 'Remove' : 'Leave out'} ${path}`,
    icon: X,
    run() {
      const field = document.getElementById(`${id}about`)?.parentElement
      refocus(isItem ? field?.parentElement : field, `${CONTROLS}, .button`)
      onChange(undefined)
    },
  }

  return (
    <div
      className="form-field"
      data-item={isItem || undefined}
      {...(!Input && { role: 'group', 'aria-label': path })}
    >
      <div className="line">
        <Label htmlFor={Input && id} className={isItem ? 'small faint' : 'mono strong clipped'}>
          <Marked text={String(name).slice(0, 300)} />
        </Label>
        {!isItem && (
          <span className="small faint clipped">
            {[type, kind === 'json' && 'as JSON', remark].filter(Boolean).join(' · ')}
          </span>
        )}
      </div>
      {value && <IconButton action={remove} />}
      <div className="form-control">
        {Input ? (
          <Input
            {...{ schema, value, isItem, onChange }}
            control={{ id, 'aria-label': path, 'aria-describedby': `${id}about`, 'aria-invalid': !!misfit }}
          />
        ) : value ? (
          <div className="form-nested">
            <Members {...{ schema, value, path, onChange }} depth={depth + 1} />
          </div>
        ) : (
          <AddButton label={`Add ${path}`} onAdd={() => onChange(schema.start())} />
        )}
      </div>
      <div id={`${id}about`} className="small form-about">
        {misfit && (
          <p className="toned" data-tone="warning">
            {misfit}
          </p>
        )}
        {hint && <p className="soft">{hint}</p>}
        {description && (
          <p className="faint">
            <Marked text={description.slice(0, LONGEST_DESCRIPTION)} />
          </p>
        )}
      </div>
    </div>
  )
}

function AddButton({ label, onAdd }: { label: string; onAdd: () => void }) {
  return (
    <button
      type="button"
      className="button quiet"
      onClick={({ currentTarget }) => {
        refocus(currentTarget.closest('.form-field'), `${CONTROLS}, .button:only-child`)
        onAdd()
      }}
    >
      <Plus />
      <span className="clipped">{label}</span>
    </button>
  )
}

/** The schema's properties in its order, then whatever else the value has. */
export function Members({ schema, value, path, depth, onChange }: MembersProps) {
  const { properties, required } = schema
  const isArray = value.kind === 'array'
  const rest = schema.inner(isArray ? 'items' : 'additionalProperties')
  // A member that only the value has would otherwise vanish when its field is emptied.
  const [first] = useState(() => (isArray ? [] : childrenOf(value).map(({ key }) => key)))
  const given = childrenOf(value).map(({ key }) => key)
  const names = isArray ? given : [...new Set([...properties.keys(), ...required, ...first, ...given])]

  const field = (name: string | number) => {
    const named = typeof name === 'string' ? properties.get(name) : undefined
    const isStranger = !isArray && !named && properties.size > 0
    return (
      <Field
        key={name}
        name={name}
        schema={named ?? rest}
        value={typeof name === 'number' ? value.at(name) : value.get(name)}
        path={pathTo(path, name)}
        depth={depth}
        remark={required.has(String(name)) ? 'required' : isStranger ? 'not in the schema' : undefined}
        onChange={(text) => onChange(withMember(value, name, text))}
      />
    )
  }

  return (
    <>
      <LongList count={names.length} itemAt={(index) => names[index] ?? index}>
        {field}
      </LongList>
      {isArray && (
        <AddButton
          label={`Add to ${path}`}
          onAdd={() => onChange(withMember(value, value.size, rest.start()))}
        />
      )}
      {names.length === 0 && depth === 0 && (
        <p className="soft">There is nothing to fill in. To add something anyway, switch to JSON.</p>
      )}
    </>
  )
}
