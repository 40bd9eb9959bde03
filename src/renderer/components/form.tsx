import { useId, type ComponentProps, type ReactNode } from 'react'
import './form.css'

export interface Labelled {
  label: string
  hint?: ReactNode
  problem?: string
}

export function FormRow({
  label,
  hint,
  problem,
  id,
  children,
}: Labelled & { id?: string; children: ReactNode }) {
  return (
    <div className="form-row">
      <label htmlFor={id}>{label}</label>
      <div>
        {children}
        {problem ? (
          <p className="form-note toned" data-tone="error" role="alert">
            {problem}
          </p>
        ) : (
          hint && <p className="form-note faint">{hint}</p>
        )}
      </div>
    </div>
  )
}

type InputProps = Omit<ComponentProps<'input'>, 'onChange'> & { onChange: (value: string) => void }

export function Input({ onChange, ...rest }: InputProps) {
  return (
    <input
      autoComplete="off"
      spellCheck={false}
      onChange={(event) => onChange(event.target.value)}
      {...rest}
    />
  )
}

export function TextField({ label, hint, problem, ...input }: Labelled & InputProps) {
  const id = useId()
  return (
    <FormRow {...{ label, hint, problem, id }}>
      <div className="field" data-invalid={problem && true}>
        <Input id={id} aria-invalid={problem !== undefined} {...input} />
      </div>
    </FormRow>
  )
}
