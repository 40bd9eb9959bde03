import { RadioGroup } from 'radix-ui'

interface Props<T> {
  label: string
  options: readonly { value: T; label: string }[]
  value: T
  onChange: (value: T) => void
}

export function Segmented<T extends string | number>({ label, options, value, onChange }: Props<T>) {
  return (
    <RadioGroup.Root
      className="segmented"
      aria-label={label}
      value={String(value)}
      onValueChange={(chosen) =>
        onChange(options.find((option) => String(option.value) === chosen)?.value ?? value)
      }
    >
      {options.map((option) => (
        <RadioGroup.Item key={option.value} value={String(option.value)}>
          {option.label}
        </RadioGroup.Item>
      ))}
    </RadioGroup.Root>
  )
}
