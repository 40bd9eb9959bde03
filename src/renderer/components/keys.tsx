const MODIFIER = navigator.userAgent.includes('Mac') ? '⌘' : 'Ctrl'

export const keyLabel = (key: string): string => key.replace('Mod', MODIFIER).replace('Escape', 'Esc')

export function Keys({ keys }: { keys: string }) {
  return (
    <span className="keys">
      {keyLabel(keys)
        .split(/[+ ]/)
        .map((key) => (
          <kbd key={key}>{key}</kbd>
        ))}
    </span>
  )
}
