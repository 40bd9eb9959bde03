// The controls for single values. Each reads and writes JSON text; undefined is a value that is left out.
import { useState } from 'react'
import { canonical, prettyPrint, tryParse } from '../../../shared/json-text.ts'
import { MASK } from '../../../shared/secrets.ts'
import type { Json } from '../../components/json.ts'
import { isNumber } from './json-edit.ts'
import type { Schema } from './schema.ts'

export interface InputProps {
  schema: Schema
  value: Json | undefined
  control: { id: string; 'aria-label': string; 'aria-describedby': string; 'aria-invalid': boolean }
  /** An array's item cannot be left out without moving the rest. */
  isItem: boolean
  onChange: (text: string | undefined) => void
}

function whenAbsent(schema: Schema): string {
  const given = schema.get('default')
  return given ? `Not sent: the default is ${given.text.slice(0, 80)}` : 'Not sent'
}

export function TextInput({ schema, value, control, onChange }: InputProps) {
  return (
    <textarea
      {...control}
      rows={1}
      spellCheck={false}
      placeholder={value ? 'Empty text' : whenAbsent(schema)}
      value={value?.string ?? ''}
      // Typing then replaces a secret, where it would otherwise add to the bullets.
      onFocus={({ target }) => target.value === MASK && target.select()}
      onChange={({ target }) => onChange(JSON.stringify(target.value))}
    />
  )
}

/** What is not yet a number is kept as text, so that nothing typed is lost. */
export function NumberInput({ schema, value, control, isItem, onChange }: InputProps) {
  const textFor = (typed: string) =>
    isNumber(typed) ? typed : typed === '' && !isItem ? undefined : JSON.stringify(typed)
  return (
    <input
      {...control}
      inputMode="decimal"
      autoComplete="off"
      placeholder={value ? '' : whenAbsent(schema)}
      value={value?.display ?? ''}
      onChange={({ target }) => onChange(textFor(target.value.trim()))}
    />
  )
}

const BOOLEANS = ['true', 'false'].map((text) => ({ text, display: text }))

export function ChoiceInput({ schema, value, control, isItem, onChange }: InputProps) {
  const listed = schema.choices ?? BOOLEANS
  const chosen = value && (listed.find(({ text }) => canonical(text) === canonical(value.text)) ?? value)
  const options = chosen && chosen === value ? [...listed, chosen] : listed
  return (
    <select
      {...control}
      data-absent={!value || undefined}
      value={chosen?.text ?? ''}
      onChange={({ target }) => onChange(target.value || undefined)}
    >
      {!isItem && <option value="">{whenAbsent(schema)}</option>}
      {options.map(({ text, display }, index) => (
        <option key={index} value={text}>
          {display || text}
        </option>
      ))}
    </select>
  )
}

export function JsonInput({ schema, value, control, isItem, onChange }: InputProps) {
  const [typed, setTyped] = useState<string>()
  const textFor = (text: string) => {
    if (text.trim() === '' && !isItem) return undefined
    return prettyPrint(tryParse(text) === undefined ? JSON.stringify(text) : text)
  }
  const current = value && prettyPrint(value.text)
  const shown = typed !== undefined && textFor(typed) === current ? typed : (current ?? '')
  return (
    <>
      <textarea
        {...control}
        rows={1}
        spellCheck={false}
        placeholder={whenAbsent(schema)}
        value={shown}
        onChange={({ target }) => {
          setTyped(target.value)
          onChange(textFor(target.value))
        }}
      />
      {value && tryParse(shown) === undefined && (
        <p className="small soft">This is not JSON, so it is sent as text.</p>
      )}
    </>
  )
}
