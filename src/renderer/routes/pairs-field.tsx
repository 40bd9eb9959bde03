import { Eye, EyeOff, Plus, X } from 'lucide-react'
import { useState } from 'react'
import { ActionButton } from '../components/action-button.tsx'
import { FormRow, Input, type Labelled } from '../components/form.tsx'
import { IconButton } from '../components/icon-button.tsx'
import type { Pair } from './draft.ts'

interface PairsProps extends Labelled {
  noun: string
  example: string
  value: Pair[]
  onChange: (pairs: Pair[]) => void
}

/** Names with values, which are hidden because they are mostly credentials. */
export function PairsField({ noun, example, value: pairs, onChange, ...row }: PairsProps) {
  const [isShown, setShown] = useState(false)
  const [hasAdded, setHasAdded] = useState(false)
  const add = () => {
    setHasAdded(true)
    onChange([...pairs, ['', '']])
  }
  const toggle = {
    label: isShown ? 'Hide values' : 'Show values',
    icon: isShown ? EyeOff : Eye,
    run: () => setShown(!isShown),
  }
  return (
    <FormRow {...row}>
      {pairs.map(([name, value], index) => (
        <div key={index} className="pair">
          <div className="field">
            <Input
              className="mono"
              aria-label={`Name of ${noun} ${index + 1}`}
              placeholder={example}
              autoFocus={hasAdded}
              value={name}
              onChange={(typed) => onChange(pairs.with(index, [typed, value]))}
            />
          </div>
          <div className="field">
            <Input
              className="mono"
              type={isShown ? 'text' : 'password'}
              aria-label={`Value of ${noun} ${index + 1}`}
              placeholder="Value"
              value={value}
              onChange={(typed) => onChange(pairs.with(index, [name, typed]))}
            />
          </div>
          <IconButton
            action={{
              label: `Remove ${noun} ${index + 1}`,
              icon: X,
              run: () => onChange(pairs.toSpliced(index, 1)),
            }}
          />
        </div>
      ))}
      <div className="pair-buttons">
        <ActionButton look="quiet" action={{ label: `Add a ${noun}`, icon: Plus, run: add }} />
        {pairs.length > 0 && <ActionButton look="quiet" action={toggle} />}
      </div>
    </FormRow>
  )
}
