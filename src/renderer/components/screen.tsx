// The three shapes that a screen has.
import { useEffect, useRef, type ReactNode } from 'react'
import './screen.css'

interface Titled {
  title: string
  /** Beside the title. */
  controls?: ReactNode
  className?: string
  children: ReactNode
}

function TitleBar({ title, controls }: Pick<Titled, 'title' | 'controls'>) {
  return (
    <div className="bar title-bar">
      <h1 className="grow">{title}</h1>
      {typeof controls === 'string' ? <span className="soft">{controls}</span> : controls}
    </div>
  )
}

interface ListProps extends Titled {
  list: ReactNode
  /** For rows of more than a name. */
  wide?: boolean
}

/** A list beside the details of what is chosen in it. */
export function ListScreen({ title, controls, className = '', list, wide, children }: ListProps) {
  const aside = useRef<HTMLElement>(null)
  const hasOfferedFocus = useRef(false)
  // The arrow keys work on arrival, unless the focus has been put somewhere with a purpose.
  useEffect(() => {
    const picks = aside.current?.querySelector<HTMLElement>('.pick-list')
    if (!picks || hasOfferedFocus.current) return
    hasOfferedFocus.current = true
    if (document.activeElement?.matches('body, .rail *')) picks.focus()
  })
  return (
    <div className={`beside list-screen ${className}`} data-wide={wide}>
      <aside ref={aside} className="stack" aria-label={title}>
        <TitleBar title={title} controls={controls} />
        {list}
      </aside>
      {children}
    </div>
  )
}

/** In place of a list screen that has nothing to list. */
export function EmptyScreen({ title, children }: Pick<Titled, 'title' | 'children'>) {
  return (
    <div className="stack">
      <TitleBar title={title} />
      {children}
    </div>
  )
}

/** One column that scrolls. */
export function PageScreen({
  title,
  controls,
  className = '',
  intro,
  children,
}: Titled & { intro?: string }) {
  return (
    <div className="scroller page-screen">
      <div className={`page ${className}`}>
        <header className="page-header">
          <h1 className="grow">{title}</h1>
          {controls}
        </header>
        {intro && <p className="soft">{intro}</p>}
        {children}
      </div>
    </div>
  )
}
